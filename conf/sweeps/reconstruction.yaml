# PCDNet's reconstruction tables. Data: ShapeNet, or ModelNet.
networks:
  ae: {}
  foldingnet: {}
samplers:
  snet: {preset: snet-reconstruct-paper}
  samplenet: {preset: samplenet-reconstruct-paper}
  pcdnet: {preset: pcdnet-reconstruct-paper}
baselines: [random, fps]
res: [32, 64, 128, 256, 512, 1024]
metrics: [chamfer_increase, hausdorff_increase]
quick:
  all_networks: {epochs: 20}
  all_samplers: {epochs: 10}
  samplers: {pcdnet: {}, snet: {widths: [32, 64, 128]}, samplenet: {widths: [32, 64, 128]}}
  res: [32, 64, 128, 256]
