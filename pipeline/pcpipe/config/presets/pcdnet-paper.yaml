# The authors' released recipe for classification, on clouds of 2,048 points.
epochs: 1000
batch_size: 16
points: 2048
pooled_points: 2048
res: [32, 64, 128, 256, 512, 1024, 2048]
learning_rate: 0.0005
schedule: constant
precision: float32
