# Before a frozen network. A point can move only among its neighbours, so there are more of them.
epochs: 20
res: [16, 32, 64]
optimiser: muon
learning_rate: 0.006
weight_decay: 0.02
convex_neighbours: 64
