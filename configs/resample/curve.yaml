# Bias and variance at the full number of training rows, and a learning curve for the choice.
name: curve
replicates: 10
seeds: 1 # of each replicate
