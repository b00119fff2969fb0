# GCD in place of FPS inside frozen backbones. Data: ScanObjectNN, or ModelNet40.
networks:
  pointnet2: {}
  pointnext: {}
samplers:
  gcd: {preset: gcd-paper}
seeds: [0, 1, 2]
metrics: [accuracy, accuracy_gain]
as_trained: true
quick:
  all_networks: {epochs: 8, points: 1024}
  all_samplers: {epochs: 2}
