# The default for autoencoders, whose loss is some fifty times smaller than a classifier's.
base: pcdnet
epochs: 40
res: [32, 64, 128]
neighbours: 16
simplification_weight: 0.0001
move_weight: 0.001
