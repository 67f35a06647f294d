# Friedman's first function: five inputs matter, and the rest do not.
name: friedman1
n: 300
n_inputs: 10
noise: 1
seed: 0
