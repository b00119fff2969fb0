# The recipe of Achlioptas et al.
points: 2048
epochs: 500
batch_size: 50
learning_rate: 0.0005
schedule: constant
