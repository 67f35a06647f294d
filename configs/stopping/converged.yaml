# Stop when the training objective no longer falls. No rows are set aside.
name: converged
tolerance: 1e-3 # the least relative fall that counts
patience: 10 # checks, of which a run has 100
average: 0.95 # watch a running average of the weights, with this memory; 0 for none
