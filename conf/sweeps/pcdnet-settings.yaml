# PCDNet's figures on its seeds, its selection period n and its distillation margin m.
# Data: ShapeNet, or ModelNet.
networks:
  ae: {}
all_samplers: {method: pcdnet, preset: pcdnet-reconstruct-paper}
samplers:
  default: {}
  random-seeds: {seeds: random}
  voxel-seeds: {seeds: voxel}
  sphere-seeds: {seeds: sphere}
  n-0.1: {selection_period: 0.1}
  n-0.5: {selection_period: 0.5}
  m-0: {distillation_margin: 0}
  m-0.01: {distillation_margin: 0.01}
res: [32, 64, 128, 256, 512, 1024]
metrics: [chamfer_increase]
quick:
  all_networks: {epochs: 20}
  all_samplers: {method: pcdnet, epochs: 5}
  res: [32, 64, 128]
