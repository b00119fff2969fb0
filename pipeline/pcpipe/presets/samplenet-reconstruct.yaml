base: snet-reconstruct
projection_weight: 0.0001
