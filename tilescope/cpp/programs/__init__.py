"""Kernels that are launched directly: by a program's own main(), or from Python."""
