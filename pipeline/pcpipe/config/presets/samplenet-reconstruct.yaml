base: snet-reconstruct
projection_temperature: 0.1
projection_weight: 0.0001
