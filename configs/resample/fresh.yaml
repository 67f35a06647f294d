# New training sets from the known truth.
name: fresh
replicates: 10
seeds: 1 # more splits the variance into data and seed parts
