# The default for autoencoders, whose loss is some twenty times smaller than a classifier's.
base: pcdnet
epochs: 40
batch_size: 32
res: [32, 64, 128]
learning_rate: 0.003
distillation_weight: 0.5
simplification_weight: 0.0001
# Any less, and points can drift so far from the cloud that no gradient brings them back.
move_weight: 0.003
