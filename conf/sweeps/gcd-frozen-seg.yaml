# GCD in place of FPS inside frozen backbones. Data: ShapeNetPart, or COSEG.
networks:
  pointnet2-seg: {}
  pointnext-seg: {}
samplers:
  gcd: {preset: gcd-paper}
seeds: [0, 1, 2]
metrics: [instance_miou, instance_miou_gain]
as_trained: true
quick:
  all_networks: {epochs: 20, points: 2048}
  all_samplers: {epochs: 5, batch_size: 16}
