"""Geometry kernels.

Modules named `cpu_*` take numpy arrays and never import torch. The others take tensors: each runs
the compiled kernel on the CPU, and beside it stands the plain reference that serves other devices
and is the kernel's oracle in tests.
"""
