# Adam, with β₂ = 0.99.
name: adam
lr: auto
lr_schedule: cosine # after a short warm-up; or linear, constant
momentum: 0.9 # β₁
