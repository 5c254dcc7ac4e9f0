"""Figures that only lessons use."""

from collections.abc import Mapping
from html import escape

import numpy as np
import plotly.graph_objects as go

from tilescope.checks import Finding
from tilescope.figures import cells, per_core
from tilescope.figures.style import ACCENT, NEUTRAL, axis, heading, make_figure
from tilescope.host.planning import Plan

_MOST_DOTS = 1200


def every_element(plan: Plan, finding: Finding | None, height: int = 270) -> go.Figure:
    """The per-core picture, with a dot on each element where they are few enough to count."""
    figure = per_core(plan, finding=finding, height=height)
    owners = np.asarray(figure.data[0].z, float)
    if plan.case.sizes[plan.schedule.lead.tensor] <= owners.size <= _MOST_DOTS:
        rows, columns = np.nonzero(~np.isnan(owners))
        figure.add_trace(cells.markers("elements", rows, columns, {"size": 3, "color": "rgba(255,255,255,0.7)"}))
        figure.data = (figure.data[0], figure.data[-1], *figure.data[1:-1])  # under the labels and marks
    return figure.update_layout(dragmode=False)


def across(values: Mapping[str, float], chosen: str, control: str, fact: str, height: int = 190) -> go.Figure:
    """One fact of the plan at each value of a control."""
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
