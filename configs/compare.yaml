# Tune every regularizer on the same folds, and rank them.
# Here each strength is the grid of its own method, and a list of steps that of early_stopping.
defaults:
  - base
  - _self_
  - optional experiment: null

command: compare
methods:
  [none, l2, l1, decay, dropout, weight_noise, input_noise, label_smoothing, mixup, max_norm,
   weight_average, early_stopping, ensemble, mix]
reference: none

alpha: auto
dropout: auto
input_dropout: auto
weight_noise: auto
input_noise: auto
label_smoothing: auto
mixup: auto
max_norm: auto
weight_average: auto
ensemble: 5
