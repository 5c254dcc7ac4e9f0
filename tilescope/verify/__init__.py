"""Judges the values that a kernel gives."""
