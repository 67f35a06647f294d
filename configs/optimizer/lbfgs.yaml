# Full-batch L-BFGS, for penalty=none or l2 without noise. A step is one gradient.
name: lbfgs
