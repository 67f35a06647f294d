# ½‖w‖²: ridge, or a Gaussian prior.
name: l2
bias: false # whether biases are penalized too
layer_scale: [] # one factor on alpha for each layer
