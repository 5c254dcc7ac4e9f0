"""Numbers, names, limits and errors, which everything else builds on."""
