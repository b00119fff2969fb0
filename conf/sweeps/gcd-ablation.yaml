# GCD's generation modes, with and without the Chamfer term, and its k, trained from scratch.
# Data: ScanObjectNN, or ModelNet.
all_networks: {net: pointnext, sampling: gcd}
networks:
  fps: {sampling: fps}
  convex: {}
  convex-chamfer: {chamfer_weight: 1}
  residual: {generation: residual}
  residual-chamfer: {generation: residual, chamfer_weight: 1}
  direct: {generation: direct}
  direct-chamfer: {generation: direct, chamfer_weight: 1}
  k-2: {convex_neighbours: 2}
  k-4: {convex_neighbours: 4}
  k-16: {convex_neighbours: 16}
  k-32: {convex_neighbours: 32}
metrics: [accuracy]
as_trained: true
quick:
  all_networks: {net: pointnext, sampling: gcd, epochs: 6}
