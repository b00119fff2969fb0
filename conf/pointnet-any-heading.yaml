# pcpipe train-task --data raw/ --config conf/pointnet-any-heading.yaml
# For objects that stand upright along z but face any way, as those cut from scans do.
rotate: z
jitter: 0.01
epochs: 80
