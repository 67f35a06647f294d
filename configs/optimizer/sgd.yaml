# Gradient descent with momentum.
name: sgd
lr: 0.01
lr_schedule: cosine # after a short warm-up; or linear, constant
momentum: 0.9
