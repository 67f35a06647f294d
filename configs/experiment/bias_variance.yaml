# @package _global_
# The trade-off, drawn: regexp cv experiment=bias_variance
defaults:
  - override /dataset: sine

dataset:
  n: 25
model:
  hidden: [100]
resample:
  replicates: 30
