# The published ModelNet40 recipe. For ScanObjectNN: 200 epochs, a rate from 0.01 to 0.0001,
# and weight_decay 0.0001.
epochs: 300
optimiser: sgd
learning_rate: 0.1
final_rate: 0.005
weight_decay: 0.0002
