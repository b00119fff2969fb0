base: snet-reconstruct-paper
projection_weight: 0.0001
