"""One or two variables varied, and the cliffs between their values."""
