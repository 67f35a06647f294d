# Pairs of disjoint halves: unbiased for a model trained on half the rows.
name: halves
replicates: 10
seeds: 1 # more splits the variance into data and seed parts
