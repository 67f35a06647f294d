# @package _global_
# From overconfident to timid: regexp train experiment=label_smoothing
defaults:
  - override /dataset: mixture
  - override /penalty: none
  - override /resample: none

model:
  hidden: [32, 32]
label_smoothing: [0, 0.05, 0.1, 0.2, 0.3, 0.4, 0.6, 0.8]
