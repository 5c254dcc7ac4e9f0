"""Matmuls that are described block by block, and so counted at any size."""
