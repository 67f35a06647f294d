"""Regularization experiments on neural networks."""
