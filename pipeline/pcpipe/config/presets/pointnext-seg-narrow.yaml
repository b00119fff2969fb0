# Sized for CPUs.
points: 512
stem_width: 32
widths: [32, 64, 128]
strides: [4, 2, 2]
neighbours: [16, 16, 16]
radius: 0.2
radius_growth: 1.7
stage_layers: 2
context_widths: [64, 32]
head_widths: [32]
dropout: 0.0
epochs: 40
batch_size: 16
learning_rate: 0.004
weight_decay: 0.05
stretch: 1.15
shift: 0.05
