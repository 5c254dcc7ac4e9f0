"""Plotly figures of a plan."""
