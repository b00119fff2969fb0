"""Network layers fused into single kernels, with their gradients."""
