"""One figure of a plan at each value of a lesson's control."""

from collections.abc import Mapping
from html import escape

import plotly.graph_objects as go

from tilescope.figures.style import ACCENT, NEUTRAL, axis, heading, make_figure


def across(values: Mapping[str, float], chosen: str, control: str, fact: str, height: int = 190) -> go.Figure:
    bars = {
        "type": "bar",
        "x": [escape(value) for value in values],
        "y": list(values.values()),
        "marker": {"color": [ACCENT if value == chosen else NEUTRAL for value in values]},
        "texttemplate": "%{y:,}",
        "textposition": "outside",
        "cliponaxis": False,
        "hoverinfo": "skip",
    }
    return make_figure(
        [bars],
        height,
        title=heading(escape(fact.replace("_", " ").capitalize())),
        xaxis=axis(escape(control), type="category"),
        yaxis=axis(visible=False, range=[0, max(1, *values.values()) * 1.2]),
    )
