# Linear or logistic regression.
name: linear
bins: 0 # quantile bins of a piecewise-linear encoding of each numeric input
bins_only: false # whether the ramps replace their number, so that the fit levels off beyond the data
