# Stop when the training objective no longer falls. No rows are set aside.
name: converged
tolerance: 1e-3 # the least relative fall that counts
patience: 10 # checks, which come every 20 steps of a run of 2,000
average: 0.95 # watch a running average of the weights, with this memory; 0 for none
