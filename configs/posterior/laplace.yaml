# A Gaussian at the mode, with the scales that maximize the evidence.
name: laplace
iterations: 30
