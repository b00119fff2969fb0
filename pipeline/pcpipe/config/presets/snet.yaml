# The authors' losses, with PCDNet's optimiser and resolutions.
epochs: 20
res: [16, 32, 64]
optimiser: muon
learning_rate: 0.005
distillation_weight: 0
simplification_weight: 30
coverage_weight: 0.5
coverage_weight_per_point: 0.0333
