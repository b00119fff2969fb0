"""Users' own PyTorch models: their code, their weights, and calling them like a built-in one."""
