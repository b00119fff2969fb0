# Sized for CPUs.
points: 512
widths: [16, 48, 96]
centres: [128, 32]
neighbours: [8, 8, 8]
dilations: [1, 2, 3]
head_widths: [128]
dropout: 0.3
epochs: 15
batch_size: 32
learning_rate: 0.004
weight_decay: 0.05
label_smoothing: 0.1
stretch: 1.15
shift: 0.05
