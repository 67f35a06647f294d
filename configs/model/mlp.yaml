# A fully connected network.
name: mlp
hidden: [64] # a width, or one for each layer
activation: relu # or tanh, sigmoid, gelu, silu
