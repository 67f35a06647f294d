# Linear or logistic regression.
name: linear
bins: 0 # quantile bins of a piecewise-linear encoding of each numeric input
