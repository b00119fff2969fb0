"""Numba kernels. They take numpy arrays, release the GIL and never import torch."""
