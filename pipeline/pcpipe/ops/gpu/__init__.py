"""Triton kernels, which are imported on first use."""
