# Hamiltonian proposals within Gibbs. Step sizes are tuned during warm-up.
name: hmc
chains: 4
draws: 500
rounds: auto # of those draws, at most, until the chains agree: 3, or 1 if you set the draws
warmup: 200
moves: 100 # leapfrog steps in a draw
keep: 100 # draws kept from each chain, evenly thinned
