# PCDNet's variant of FoldingNet has no published recipe, so it takes that of `ae`.
points: 2048
epochs: 500
batch_size: 50
learning_rate: 0.0005
schedule: constant
