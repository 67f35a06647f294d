# A fully connected network.
name: mlp
hidden: [64] # a width, or one for each layer
activation: relu # or tanh, sigmoid, gelu, silu
bins: 0 # quantile bins of a piecewise-linear encoding of each numeric input
