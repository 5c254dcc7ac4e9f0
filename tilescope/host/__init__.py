"""From a case to its tiling data."""
