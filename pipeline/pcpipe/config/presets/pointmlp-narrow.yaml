# Sized for CPUs.
points: 512
stem_width: 16
widths: [32, 64, 128]
strides: [4, 4, 2]
neighbours: [12, 12, 12]
blocks: 1
head_widths: [128]
dropout: 0.3
epochs: 15
batch_size: 32
learning_rate: 0.004
weight_decay: 0.05
label_smoothing: 0.1
stretch: 1.15
shift: 0.05
