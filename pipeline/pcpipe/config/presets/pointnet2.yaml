# The published ModelNet40 recipe. It decays every 200,000 clouds, which is 20 epochs there.
# Set `rotate` to your corpus's up axis.
epochs: 250
batch_size: 16
learning_rate: 0.001
schedule: step
decay: 0.7
decay_epochs: 20
rotate: y
jitter: 0.01
