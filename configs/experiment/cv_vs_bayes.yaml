# @package _global_
# One lambda, found two ways: regexp cv experiment=cv_vs_bayes
defaults:
  - override /resample: none

model:
  hidden: [20]
  activation: tanh
prior:
  groups: shared

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      command: cv,bayes
