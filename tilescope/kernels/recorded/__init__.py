"""Kernels that are run and recorded, whether they are written in Python or in C++."""
