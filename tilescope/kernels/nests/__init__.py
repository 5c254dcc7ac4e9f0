"""Kernels written as loop nests, which cost the same at any size."""
