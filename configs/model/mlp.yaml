# A fully connected network.
name: mlp
hidden: [64] # a width, or one for each layer
activation: relu # or tanh, sigmoid, gelu, silu
bins: 0 # quantile bins of a piecewise-linear encoding of each numeric input
bins_only: false # whether the ramps replace their number, so that the fit levels off beyond the data
