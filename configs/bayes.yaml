# The penalty as a prior: sample the posterior, and polish its best draw.
defaults:
  - base
  - posterior: hmc
  - _self_
  - optional experiment: null
  - override resample: none

command: bayes
model:
  activation: auto # tanh for the samplers, and relu for laplace
prior:
  eta: auto # the weights' prior deviation; auto learns it
  groups: layer # one learned eta for each layer, or shared, or one for each input
  bias: wide # or same (as their layer's weights), or flat
  bias_eta: 2 # the deviation that wide means
  sigma: inverse_gamma # or log_uniform, or the noise's known deviation
