# @package _global_
# Loss against width, through the point of interpolation: regexp train experiment=double_descent
dataset: # enough rows for each input that the first few units pay for their variance
  n: 150
  n_inputs: 5
  noise: 1.5
model:
  activation: tanh
alpha: [0, 0.005]
batch_size: full
steps: 3000
resample:
  replicates: 20

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      model.hidden: 1,2,3,4,6,8,12,16,24,32,48,64,128
