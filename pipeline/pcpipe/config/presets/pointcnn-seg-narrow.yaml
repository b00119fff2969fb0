# Sized for CPUs.
points: 512
widths: [32, 48, 96]
centres: [128, 32]
neighbours: [8, 8, 8]
dilations: [1, 2, 3]
decoder_neighbours: [8, 8, 8, 4]
decoder_dilations: [4, 2, 1, 2]
head_widths: [32]
dropout: 0.0
epochs: 40
batch_size: 16
learning_rate: 0.004
weight_decay: 0.05
stretch: 1.15
shift: 0.05
