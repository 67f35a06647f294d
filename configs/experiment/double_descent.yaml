# @package _global_
# Loss against width, through the point of interpolation: regexp train experiment=double_descent
dataset:
  n: 100
  noise: 2
model:
  activation: tanh
alpha: [0, 0.02]
batch_size: full
steps: 3000
resample:
  replicates: 20

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      model.hidden: 1,2,3,4,6,8,12,16,32,64,128
