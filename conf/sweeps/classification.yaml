# PCDNet's classification figure: every sampler under one frozen PointNet. Data: ModelNet40.
networks:
  pointnet: {}
samplers:
  snet: {preset: snet-paper}
  samplenet: {preset: samplenet-paper}
  pcdnet: {preset: pcdnet-paper}
  gcd: {epochs: 500, res: [16, 32, 64, 128, 256, 512]}
baselines: [random, voxel, sphere, fps]
res: [16, 32, 64, 128, 256, 512]
metrics: [accuracy]
quick:
  all_samplers: {epochs: 10, res: [16, 32, 64]}
  samplers: {snet: {}, samplenet: {}, pcdnet: {}, gcd: {}}
