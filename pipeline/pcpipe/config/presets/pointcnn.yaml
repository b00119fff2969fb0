# The published ModelNet40 recipe. It decays every 8,000 steps, which is 104 epochs there.
# Not expressed: Adam's epsilon of 0.01, weight decay as a loss term, and a loss on each point.
epochs: 1024
batch_size: 128
learning_rate: 0.01
schedule: step
decay: 0.5
decay_epochs: 104
weight_decay: 1.0e-5
