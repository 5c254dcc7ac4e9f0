"""Colours and layout that all figures share. They read on light and dark pages alike, so no figure knows the theme."""

import math
from functools import cache
from typing import Any

import numpy as np
import plotly.graph_objects as go

FAULT = "#e5252a"
TAIL = "#ff8c1a"
SELECTED = "#ff2bd6"
ACCENT = "#3987e5"
NEUTRAL = "rgba(128,128,128,0.22)"
# For a few named things, such as modes, buffers or pipeline lanes.
CATEGORIES = ("#3987e5", "#e08a1e", "#2ba37a", "#9a6fd8", "#d9659b", "#8a9a2b", "#2fa8c4", "#b5764a", "#7f8aa3")
FILL_SCALE = ((0, "#cfe3f7"), (0.5, "#6aa9e8"), (1, "#1c5fb8"))

_OKLAB_TO_CONES = np.array([[1, 0.39634, 0.21580], [1, -0.10556, -0.06385], [1, -0.08948, -1.29149]])
_CONES_TO_RGB = np.array([[4.07674, -3.30771, 0.23097], [-1.26844, 2.60976, -0.34132], [-0.00420, -0.70342, 1.70761]])


@cache
def core_colour(core: int) -> str:
    """Hues a golden angle apart, dark and light in turn, so that neighbours differ for colour-blind readers too."""
    hue, lightness = math.radians(250 + 137.508 * core), (0.62, 0.80)[core % 2]
    linear = _CONES_TO_RGB @ (_OKLAB_TO_CONES @ [lightness, 0.12 * math.cos(hue), 0.12 * math.sin(hue)]) ** 3
    return "#" + "".join(f"{round(255 * channel ** (1 / 2.2)):02x}" for channel in np.clip(linear, 0, 1))


def stepped(colours: list[str]) -> dict[str, Any]:
    """Heatmap arguments that give the value i the i-th colour."""
    scale = [[(index + edge) / len(colours), colour] for index, colour in enumerate(colours) for edge in (0, 1)]
    return {"colorscale": scale, "zmin": -0.5, "zmax": len(colours) - 0.5, "showscale": False}


def make_figure(traces: list[dict[str, Any]], height: int, **layout: Any) -> go.Figure:
    """A figure from plain dicts. Plotly's validation is skipped, as it would cost more than all the rest."""
    defaults = {"height": height, "margin": {"l": 8, "r": 8, "t": 28, "b": 8}, "showlegend": False}
    unthemed: dict[str, Any] = {"template": {}}  # copying Plotly's own would take a quarter of the time
    return go.Figure({"data": traces, "layout": defaults | unthemed | layout}, _validate=False)


def axis(title: str = "", **more: Any) -> dict[str, Any]:
    return {"title": {"text": title, "standoff": 4}, "automargin": True, "showgrid": False, "zeroline": False} | more


def heading(text: str) -> dict[str, Any]:
    return {"text": text, "font": {"size": 14}, "x": 0, "xanchor": "left", "xref": "paper"}
