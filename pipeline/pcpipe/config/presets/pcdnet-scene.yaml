# Window by window. The points of a window's sample lie far closer together than an object's.
base: pcdnet
levels: ["2%", "5%", "10%"]
points: 16384
epochs: 10
steps: 60
batch_size: 2
learning_rate: 0.002
neighbours: 16
projection_temperature: 0.01
