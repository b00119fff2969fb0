# The authors' released recipe for reconstruction, with the paper's distillation weight.
base: pcdnet-paper
learning_rate: 0.0001
simplification_weight: 0.0001
projection_weight: 0.00001
