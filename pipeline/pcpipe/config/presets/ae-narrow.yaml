# Sized for CPUs.
points: 1024
widths: [32, 64, 128]
output_points: 1024
epochs: 30
learning_rate: 0.003
