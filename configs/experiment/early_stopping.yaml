# @package _global_
# One network, left to run and stopped early: regexp train experiment=early_stopping
defaults:
  - override /penalty: none

dataset:
  noise: 3
optimizer: # slow and steady, so that the curves show each stage
  lr: 0.001
  lr_schedule: constant
steps: 3000

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      stopping: fixed,patience
