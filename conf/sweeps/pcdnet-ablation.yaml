# PCDNet's ablation table, in which each row adds one switch. Data: ShapeNet, or ModelNet.
networks:
  ae: {}
all_samplers: {method: pcdnet, preset: pcdnet-reconstruct-paper}
samplers:
  base: {resolution_aware: false, distillation_weight: 0, dynamic_resolutions: false, move_weight: 0}
  pooling: {distillation_weight: 0, dynamic_resolutions: false, move_weight: 0}
  distillation: {dynamic_resolutions: false, move_weight: 0}
  selection: {move_weight: 0}
  move: {}
baselines: [fps]
res: [32, 64, 128, 256, 512, 1024]
metrics: [chamfer_increase, hausdorff_increase]
quick:
  all_networks: {epochs: 20}
  all_samplers: {method: pcdnet, epochs: 10}
  res: [32, 64, 128, 256]
