# Tuned on ModelNet40's validation clouds. docs/methods.md says how it differs from the paper's.
epochs: 150
batch_size: 64
# Above these, a classifier has little left to gain, and steps there only add noise.
res: [16, 32, 64]
optimiser: muon
learning_rate: 0.008
weight_decay: 0.02
initialisation: spread
neighbours: 64
projection_temperature: 0.1
projection_weight: 0
distillation_weight: 2
distillation_temperature: 2
