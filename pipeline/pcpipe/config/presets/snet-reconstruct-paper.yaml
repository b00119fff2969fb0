# Progressive S-Net for reconstruction.
base: snet-reconstruct
epochs: 400
batch_size: 50
points: 2048
res: [16, 32, 64, 128, 256, 512, 1024, 2048]
optimiser: adam
learning_rate: 0.0005
schedule: constant
precision: float32
