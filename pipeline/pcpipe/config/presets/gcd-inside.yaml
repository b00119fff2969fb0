# Inside a frozen backbone, sized for CPUs.
epochs: 10
learning_rate: 0.003
weight_decay: 0.05
clip_norm: 1
