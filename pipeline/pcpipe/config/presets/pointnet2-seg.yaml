# The published ShapeNetPart recipe. Not expressed: normals as input.
points: 2048
epochs: 200
learning_rate: 0.001
