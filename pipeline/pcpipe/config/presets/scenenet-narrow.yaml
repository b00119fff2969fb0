# Sized for 20 minutes on two cores, whatever the size of the corpus.
points: 4096
stem_width: 16
widths: [32, 48, 64, 96, 128]
neighbours: [12, 16, 16, 16, 16]
head_widths: [32]
epochs: 40
windows: 384
batch_size: 4
optimiser: muon
learning_rate: 0.01
weight_decay: 0.05
rotate: z
stretch: 1.15
jitter: 0.005
