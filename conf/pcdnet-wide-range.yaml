# pcpipe train-sampler --data raw/ --task net --config conf/pcdnet-wide-range.yaml
# For a network that still loses accuracy at a few hundred points.
res: [32, 64, 128, 256, 512]
epochs: 100
