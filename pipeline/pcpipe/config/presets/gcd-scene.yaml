# Window by window, before a frozen segmenter.
base: gcd
placement: before
levels: ["2%", "5%", "10%"]
points: 16384
epochs: 10
steps: 60
batch_size: 2
convex_neighbours: 16
