# Sized for CPUs.
points: 512
widths: [32, 96]
centres: [128, 32]
radii: [0.25, 0.5]
neighbours: [16, 16]
global_widths: [128, 256]
head_widths: [128]
dropout: 0.3
epochs: 15
batch_size: 32
learning_rate: 0.004
weight_decay: 0.05
label_smoothing: 0.1
stretch: 1.15
shift: 0.05
