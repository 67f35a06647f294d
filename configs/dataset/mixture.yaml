# Two classes in the plane, each a mixture of ten Gaussians.
name: mixture
n: 200
noise: 0.447 # each Gaussian's deviation
seed: 0
