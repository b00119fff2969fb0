# Sized for a GPU.
points: 16384
inference_points: 65536
margin: 0.25
epochs: 100
windows: 2048
batch_size: 8
optimiser: muon
learning_rate: 0.004
weight_decay: 0.05
rotate: z
stretch: 1.15
jitter: 0.005
