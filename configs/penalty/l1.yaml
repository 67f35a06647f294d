# ‖w‖₁: the lasso.
name: l1
bias: false # whether biases are penalized too
layer_scale: [] # one factor on alpha for each layer
update: proximal # gives exact zeros; or subgradient
