# The published ShapeNetPart recipe. It decays every 20,000 steps, which is 23 epochs there.
points: 2048
epochs: 1024
batch_size: 16
learning_rate: 0.005
schedule: step
decay: 0.9
decay_epochs: 23
