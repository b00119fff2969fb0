# Progressive S-Net for classification. The rate falls every 600,000 clouds of ModelNet40.
base: snet
epochs: 500
res: [2, 4, 8, 16, 32, 64, 128, 256, 512, 1024]
optimiser: adam
learning_rate: 0.01
schedule: step
decay_epochs: 61
final_rate: 0.00001
precision: float32
