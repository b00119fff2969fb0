# Window by window. In the unit ball, a window's picks lie about ten times closer together than an
# object's, so the steps are smaller, and the losses that hold the picks in place weigh more.
base: pcdnet
levels: ["2%", "5%", "10%"]
points: 16384
epochs: 5
steps: 60
batch_size: 2
optimiser: adam
learning_rate: 0.00003
clip_norm: 1
neighbours: 16
projection_temperature: 0.01
simplification_weight: 30
move_weight: 1
