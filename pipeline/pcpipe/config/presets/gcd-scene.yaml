# Window by window, before a frozen segmenter.
base: gcd
placement: before
levels: ["2%", "5%", "10%"]
points: 16384
epochs: 5
steps: 60
batch_size: 2
convex_neighbours: 16
optimiser: adam
learning_rate: 0.001
clip_norm: 1
