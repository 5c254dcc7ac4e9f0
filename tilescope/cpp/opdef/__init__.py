"""Operator folders: their host code, keys and tiling struct, and the launch that these make."""
