# The published ShapeNetPart recipe. Not expressed: normals as input, the Poly-1 focal loss, and a
# second decay at epoch 270. Set `up_axis` to your corpus's.
points: 2048
up_axis: y
epochs: 300
learning_rate: 0.001
weight_decay: 0.0001
schedule: step
decay: 0.1
decay_epochs: 210
