"""Input values: made from a seed, or given by the user."""
