# Sized for CPUs.
points: 512
stem_width: 16
widths: [32, 64, 128]
strides: [4, 4, 2]
neighbours: [12, 12, 12]
blocks: 1
decoder_widths: [64, 32, 32]
decoder_blocks: 1
context_width: 16
head_widths: [32]
dropout: 0.0
epochs: 40
batch_size: 16
learning_rate: 0.004
weight_decay: 0.05
stretch: 1.15
shift: 0.05
