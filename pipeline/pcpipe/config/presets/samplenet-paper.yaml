# The authors sum the losses of ten sizes. Here they are averaged, so this weight is a tenth.
base: snet-paper
neighbours: 7
projection_weight: 0.1
