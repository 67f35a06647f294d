# What every command shares. docs/configuration.md describes each key.
defaults:
  - _self_
  - dataset: friedman1
  - model: mlp
  - penalty: l2
  - schedule: constant
  - stopping: fixed
  - optimizer: adam
  - split: random
  - resample: auto

dataset:
  clip: auto # far inputs are kept where the training rows support them; or a bound, or null
  target_transform: null # or log
  label_noise: 0 # the share of training targets that are replaced

# The strengths: each is a number, a list, or auto. Several lists make a grid.
alpha: 1e-3
lambda: null # instead of alpha, on the scale of the summed loss
dropout: 0
input_dropout: 0
weight_noise: 0
input_noise: 0
label_smoothing: 0
mixup: 0 # the parameter of the Beta distribution by which pairs of rows are mixed
max_norm: 0 # a bound on the norm of each unit's incoming weights; 0 for none
weight_average: 0 # the last share of the steps whose weights are averaged

ensemble: 1 # networks averaged in one predictor
mc_samples: 0 # dropout masks averaged when predicting; 0 scales the weights instead

steps: auto
epochs: null # instead of steps
batch_size: auto # a number, or full

holdout:
  fraction: 0.2
  seed: 0
cv:
  folds: 5
  repeats: auto # more on small tables, where one round of folds chooses mostly by luck
  points: 20 # in the grid of alpha=auto
  select: min # or 1se
refit: false # train the chosen setting again on all rows, for predict
baselines: auto # constant, linear, and for real data trees; or a list of them

seed: 0
device: auto
dtype: float32
workers: auto
out: null # by default, a new folder under outputs/
report: true

hydra:
  output_subdir: null
  job:
    name: regexp
    chdir: false
