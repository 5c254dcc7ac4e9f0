"""Plotly figures of a plan."""

from tilescope.figures.heatmaps import per_core, per_tile
from tilescope.figures.ub import ub_bar

__all__ = ["per_core", "per_tile", "ub_bar"]
