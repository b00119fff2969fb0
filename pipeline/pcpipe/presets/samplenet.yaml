# S-Net with the soft projection.
base: snet
neighbours: 7
