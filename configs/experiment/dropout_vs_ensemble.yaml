# @package _global_
# Does dropout remove the variance that an ensemble does? regexp compare experiment=dropout_vs_ensemble
methods: [none, dropout, ensemble]
ensemble: 10
resample:
  seeds: 3
