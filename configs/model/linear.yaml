# Linear or logistic regression.
name: linear
