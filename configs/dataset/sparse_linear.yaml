# A linear truth in the first n_active inputs, with more inputs than rows.
name: sparse_linear
n: 100
n_inputs: 200
n_active: 5
noise: 1
seed: 0
