# No bias and variance.
name: none
