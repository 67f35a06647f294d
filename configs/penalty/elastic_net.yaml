# r‖w‖₁ + (1 − r)½‖w‖².
name: elastic_net
l1_ratio: 0.5
bias: false # whether biases are penalized too
layer_scale: [] # one factor on alpha for each layer
update: proximal # gives exact zeros; or subgradient
