# The authors' losses, on a short schedule and at PCDNet's default resolutions.
epochs: 20
res: [16, 32, 64]
learning_rate: 0.01
distillation_weight: 0
simplification_weight: 30
coverage_weight: 0.5
coverage_weight_per_point: 0.0333
