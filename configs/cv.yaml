# Sweep the strengths, and choose among them by cross-validation.
defaults:
  - base
  - _self_
  - optional experiment: null

command: cv
alpha: auto
