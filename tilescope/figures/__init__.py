"""Plotly figures. docs/api.md describes every name here."""

from tilescope.figures.heatmaps import per_core, per_tile
from tilescope.figures.matmul import roofline, strips
from tilescope.figures.pairs import per_tile_alike
from tilescope.figures.report import report_html
from tilescope.figures.sweeps import curves, sweep_map
from tilescope.figures.timeline import finishing_times, lanes
from tilescope.figures.ub import ub_bar

__all__ = [
    "curves",
    "finishing_times",
    "lanes",
    "per_core",
    "per_tile",
    "per_tile_alike",
    "report_html",
    "roofline",
    "strips",
    "sweep_map",
    "ub_bar",
]
