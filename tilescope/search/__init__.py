"""Many cases at once: sweep, hunt and compare. They know an operator only by what it declares."""
