# PCDNet's figure on its distillation temperature T. Data: ModelNet40.
networks:
  pointnet: {}
all_samplers: {method: pcdnet, preset: pcdnet-paper}
samplers:
  t-0.5: {distillation_temperature: 0.5}
  t-1: {distillation_temperature: 1}
  t-2: {distillation_temperature: 2}
  t-4: {distillation_temperature: 4}
res: [32, 64, 128]
metrics: [accuracy]
quick:
  all_samplers: {method: pcdnet, epochs: 4}
  res: [16, 32, 64]
