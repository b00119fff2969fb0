# Tuned on ModelNet40's validation clouds. docs/methods.md says what each choice is worth.
epochs: 120
batch_size: 256
res: [16, 32, 64, 128]
optimiser: muon
learning_rate: 0.004
weight_decay: 0.05
stretch: 1.15
snap_weight: 30
snap_ramp: 0.3
distillation_weight: 0
validations: 10
