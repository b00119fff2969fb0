# Sized for CPUs.
points: 512
widths: [32, 96]
centres: [128, 32]
radii: [0.25, 0.5]
neighbours: [16, 16]
global_widths: [128, 128]
decoder_widths: [96, 32, 32]
head_widths: [32]
dropout: 0.0
epochs: 40
batch_size: 16
learning_rate: 0.004
weight_decay: 0.05
stretch: 1.15
shift: 0.05
