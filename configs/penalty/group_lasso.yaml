# The norm of each input's first-layer weights, which drops whole inputs; L2 on later layers.
name: group_lasso
bias: false # whether biases are penalized too
layer_scale: [] # one factor on alpha for each layer
