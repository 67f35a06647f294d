# Fit at the given strengths.
defaults:
  - base
  - _self_
  - optional experiment: null

command: train
