# Stop when the stopping set's loss has not improved for a while.
name: patience
patience: 25 # checks, which come every 20 steps of a run of 2,000
min_delta: 0 # the least improvement that counts, on the standardized scale
fraction: 0.1 # of the training rows, set aside to be watched
average: 0.95 # watch a running average of the weights, with this memory; 0 for none
