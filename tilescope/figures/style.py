"""Colours and layout that all figures share. They read on light and dark pages alike, so no figure knows the theme."""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import plotly.graph_objects as go

from tilescope.host.planning import Plan

FAULT = "#e5252a"
DOUBT = "#a55de8"
WARNING = "#ff8c1a"
INK = "#15181f"
ACCENT = "#3987e5"
NEUTRAL = "rgba(128,128,128,0.22)"
SEVERITY_COLOURS = {"error": FAULT, "doubt": DOUBT, "warning": WARNING, "note": WARNING}
# For a few named things, such as modes, buffers or pipeline lanes.
CATEGORIES = ("#3987e5", "#e08a1e", "#2ba37a", "#9a6fd8", "#d9659b", "#8a9a2b", "#2fa8c4", "#b5764a", "#7f8aa3")
FILL_SCALE = ((0, "#cfe3f7"), (0.5, "#6aa9e8"), (1, "#1c5fb8"))
VALUE_SCALE = ((0, "#2b1a4d"), (0.35, "#6d4aa3"), (0.7, "#c39ad1"), (1, "#fdf0dc"))  # unlike any core's colour

_OKLAB_TO_CONES = np.array([[1, 0.39634, 0.21580], [1, -0.10556, -0.06385], [1, -0.08948, -1.29149]])
_CONES_TO_RGB = np.array([[4.07674, -3.30771, 0.23097], [-1.26844, 2.60976, -0.34132], [-0.00420, -0.70342, 1.70761]])
_LIGHTNESS, _HUES = (0.46, 0.90), (275, 100)  # of the first core and the last, in OKLCH: indigo, teal, green, yellow
_STRIPE = 0.028  # of lightness


def paper(opacity: float = 1) -> str:
    """The page's own background. It is all but white, and pages/static/chart.js puts the theme's in its place."""
    return f"rgba(255,255,254,{opacity})"


def oklch(lightness: float, chroma: float, degrees: float) -> str:
    hue = math.radians(degrees)
    linear = _CONES_TO_RGB @ (_OKLAB_TO_CONES @ [lightness, chroma * math.cos(hue), chroma * math.sin(hue)]) ** 3
    return "#" + "".join(f"{round(255 * channel ** (1 / 2.2)):02x}" for channel in np.clip(linear, 0, 1))


class CoreColours(NamedTuple):
    """From dark to light in order of core, which needs no colour vision, and never red.

    Of many cores every other one is a little lighter, so that neighbours still differ.
    """

    cores: int

    @classmethod
    def of(cls, *plans: Plan) -> "CoreColours":
        """For the cores that these plans launch."""
        return cls(max([1, *(min(plan.schedule.launched_cores, plan.schedule.cores_at_once) for plan in plans)]))

    def colour(self, core: int) -> str:
        return _core_colour(core, self.cores)

    def ink(self, core: int) -> str:
        """For text on a core's colour."""
        return "white" if (core + 0.5) / self.cores < 0.42 else INK


@lru_cache(maxsize=8192)
def _core_colour(core: int, cores: int) -> str:
    lightness, hue = (first + (last - first) * (core + 0.5) / cores for first, last in (_LIGHTNESS, _HUES))
    return oklch(lightness + _STRIPE * (cores > 8) * (1 if core % 2 else -1), 0.115, hue)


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
