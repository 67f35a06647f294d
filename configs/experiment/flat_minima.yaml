# @package _global_
# Does weight noise find flatter minima? regexp spectrum experiment=flat_minima
defaults:
  - override /penalty: none

weight_noise: [0, 0.01, 0.03, 0.1]
