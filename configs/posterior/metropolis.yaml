# Random-walk proposals on blocks of weights, within Gibbs.
name: metropolis
chains: 4
draws: 200
rounds: auto # of those draws, at most, until the chains agree: 3, or 1 if you set the draws
warmup: 100
moves: 150 # proposals in a draw
keep: 100 # draws kept from each chain, evenly thinned
