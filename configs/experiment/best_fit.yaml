# @package _global_
# The lowest loss on a table, at some cost in time: regexp compare experiment=best_fit
methods: [none, blend]
ensemble: 16 # about so many networks, divided among the blend's settings
