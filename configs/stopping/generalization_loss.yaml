# Stop when the stopping set's loss exceeds its best by a share.
name: generalization_loss
threshold: 0.25
fraction: 0.1 # of the training rows, set aside to be watched
average: 0.95 # watch a running average of the weights, with this memory; 0 for none
