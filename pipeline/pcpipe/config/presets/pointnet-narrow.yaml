# A quarter of the arithmetic, for small corpora and quick trials.
widths: [32, 64, 256]
head_widths: [128]
epochs: 20
learning_rate: 0.003
weight_decay: 0.05
