# @package _global_
# The lowest loss on a table, at some cost in time: regexp compare experiment=best_fit
defaults:
  - override /resample: none # resample=curve would train the whole blend 34 more times

methods: [none, blend]
ensemble: 32 # about so many networks, divided among the blend's settings
