# One period of a sine, from one input: small enough to draw.
name: sine
n: 40
noise: 0.3
seed: 0
