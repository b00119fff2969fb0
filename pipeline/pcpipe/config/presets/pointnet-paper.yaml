# Qi et al., 2017. The rate falls every 200,000 clouds, which is 20 epochs of ModelNet40.
transforms: true
epochs: 250
schedule: step
rotate: z
jitter: 0.01
