# The curvature at the unpenalized fit, and the shrinkage that it predicts for L2.
defaults:
  - base
  - _self_
  - optional experiment: null
  - override resample: none

command: spectrum
alpha: 1e-2
