# fresh for synthetic data, curve for real data, and none under split=time.
name: auto
replicates: 10
seeds: 1 # more splits the variance into data and seed parts
