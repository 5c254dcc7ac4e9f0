"""Kernels that are one core's program in ordinary Python, run on real memory and recorded."""
