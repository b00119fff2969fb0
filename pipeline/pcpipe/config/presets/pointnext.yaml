# The ModelNet40 recipe of the GCD paper. Not expressed: stretches are uniform there, and
# log-uniform here.
epochs: 600
learning_rate: 0.001
weight_decay: 0.05
label_smoothing: 0.2
clip_norm: 1.0
stretch: 1.5
shift: 0.2
