"""Input values, and the definition that outputs are held against."""
