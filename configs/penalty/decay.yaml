# w ← (1 − rate·alpha)w beside the optimizer's step, as in AdamW.
name: decay
bias: false # whether biases are penalized too
layer_scale: [] # one factor on alpha for each layer
