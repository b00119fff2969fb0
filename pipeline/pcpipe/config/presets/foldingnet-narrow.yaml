# Sized for CPUs.
points: 1024
widths: [32, 64, 128]
decoder_widths: [64, 64]
grid: 25
epochs: 30
learning_rate: 0.003
