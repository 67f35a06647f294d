# @package _global_
# The lowest loss on a table, at some cost in time: regexp compare experiment=best_fit
model:
  hidden: [64, 64]
methods: [none, l2, l1, decay, dropout, weight_noise, ensemble, mix]
ensemble: 10
cv:
  points: 10
