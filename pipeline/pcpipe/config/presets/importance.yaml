# Tuned by cross-validation on the training places of SemanticKITTI and Oakland.
levels: ["2%", "5%", "10%"]
epochs: 2
steps: 500
batch_size: 1024
learning_rate: 0.01
weight_decay: 0.05
clip_norm: 1
precision: float32
centre: true
# Only the default count of the MLflow model.
res: [4096]
