# Hamiltonian proposals within Gibbs. Step sizes are tuned during warm-up.
name: hmc
chains: 4
draws: 200
warmup: 150
moves: 150 # leapfrog steps in a draw
keep: 100 # draws kept from each chain, evenly thinned
