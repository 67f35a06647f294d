# Hamiltonian proposals within Gibbs. Step sizes are tuned during warm-up.
name: hmc
chains: 4
draws: 200
warmup: 100
moves: 250 # leapfrog steps in a draw
keep: 100 # draws kept from each chain, evenly thinned
