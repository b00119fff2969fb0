# Dai et al.'s recipe for a frozen PointNeXt-S on ModelNet40. Smoothing and augmentation are the
# backbone's own.
placement: inside
epochs: 600
learning_rate: 0.001
weight_decay: 0.05
clip_norm: 1
