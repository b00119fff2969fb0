# Tuned on ModelNet40's validation clouds. docs/methods.md explains the settings.
epochs: 80
batch_size: 256
fewest_steps: 8
res: [16, 32, 64, 128]
optimiser: muon
learning_rate: 0.004
weight_decay: 0.05
stretch: 1.25
snap_weight: 30
snap_ramp: 0.3
distillation_weight: 0
validations: 10
