# @package _global_
# Five real inputs among 200, and 100 rows: regexp cv experiment=l1_vs_l2
defaults:
  - override /dataset: sparse_linear
  - override /model: linear

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      penalty: l1,l2
