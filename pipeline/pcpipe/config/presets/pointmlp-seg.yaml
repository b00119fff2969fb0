# The published ShapeNetPart recipe. Not expressed: normals as input.
points: 2048
epochs: 350
learning_rate: 0.003
schedule: step
decay: 0.5
decay_epochs: 40
