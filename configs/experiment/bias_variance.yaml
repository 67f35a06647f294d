# @package _global_
# The trade-off, drawn: regexp cv experiment=bias_variance
defaults:
  - override /dataset: sine

dataset:
  n: 25
  noise: 0.4
model: # two layers of tanh units can pass through every noisy row
  hidden: [32, 32]
  activation: tanh
alpha: [1e-5, 1e-4, 3e-4, 1e-3, 3e-3, 0.01, 0.02, 0.04, 0.1, 0.2, 0.4]
resample:
  replicates: 30
