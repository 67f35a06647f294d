# Rows drawn with replacement. It overstates bias; offered to compare with other tools.
name: bootstrap
replicates: 10
seeds: 1 # more splits the variance into data and seed parts
