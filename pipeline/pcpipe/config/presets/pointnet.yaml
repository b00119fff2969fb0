# The default recipe, and the network behind every figure in docs/results.md.
epochs: 40
learning_rate: 0.002
weight_decay: 0.05
label_smoothing: 0.1
stretch: 1.25
shift: 0.1
