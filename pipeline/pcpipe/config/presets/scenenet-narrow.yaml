# Sized for 20 minutes on two cores, whatever the size of the corpus.
points: 4096
inference_points: 16384
margin: 0.25
widths: [32, 64, 96, 128]
strides: [1, 4, 4, 4]
neighbours: [8, 16, 16, 16]
blocks: [1, 2, 2, 2]
head_widths: [32]
epochs: 40
windows: 1024
batch_size: 4
optimiser: muon
learning_rate: 0.01
weight_decay: 0.05
rotate: z
stretch: 1.15
jitter: 0.005
