# Your own function from a list of one network's weight tensors to a scalar.
name: custom
_target_: null # as my_file.my_penalty
args: {}
bias: false # whether biases are penalized too
