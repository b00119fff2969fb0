# The authors' network and losses for autoencoders, on a short schedule.
epochs: 40
res: [32, 64, 128]
optimiser: muon
learning_rate: 0.003
widths: [64, 128, 128, 256, 128]
decoder_widths: [256, 256]
decoder_norm: false
squared_chamfer: true
distillation_weight: 0
simplification_weight: 0.01
