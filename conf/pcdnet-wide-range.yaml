# pcpipe train-sampler --data raw/ --task net --method pcdnet --config conf/pcdnet-wide-range.yaml
# For a network that still loses accuracy at a few hundred points.
res: [32, 64, 128, 256, 512]
epochs: 100
