"""Figures that only lessons use."""

from collections.abc import Mapping
from html import escape

import numpy as np
import plotly.graph_objects as go

from tilescope.checks import Finding
from tilescope.figures import cells, per_core
from tilescope.figures.style import ACCENT, NEUTRAL, axis, heading, make_figure, paper
from tilescope.host.planning import Plan

# With more, dots run together on a phone, into lines that look like the ends of tiles.
_MOST_DOTS_DOWN, _MOST_DOTS_ACROSS = 20, 32


def every_element(plan: Plan, finding: Finding | None, tensor: str | None = None, height: int = 270) -> go.Figure:
    """The per-core picture, with a dot on each element where they are few enough to count."""
    tensor = tensor or plan.schedule.lead.tensor
    figure = per_core(plan, finding=finding, height=height, tensor=tensor)
    owners = np.asarray(figure.data[0].z, float)
    has_room = owners.shape[0] <= _MOST_DOTS_DOWN and owners.shape[-1] <= _MOST_DOTS_ACROSS
    if has_room and plan.schedule.tensors[tensor].size <= owners.size:
        rows, columns = np.nonzero(~np.isnan(owners))
        figure.add_trace(cells.markers("elements", rows, columns, {"size": 3, "color": paper(0.6)}))
        figure.data = (figure.data[0], figure.data[-1], *figure.data[1:-1])  # under the labels and marks
    return figure.update_layout(dragmode=False)


def across(values: Mapping[str, float | None], chosen: str, control: str, title: str, height: int = 190) -> go.Figure:
    """One fact of the plan at each value of a control. None is a question mark."""
    heights = [value or 0 for value in values.values()]
    bars = {
        "type": "bar",
        "x": [escape(value) for value in values],
        "y": heights,
        "marker": {"color": [ACCENT if value == chosen else NEUTRAL for value in values]},
        "text": ["?" if value is None else f"{value:,}".removesuffix(".0") for value in values.values()],
        "textposition": "outside",
        "cliponaxis": False,
        "hoverinfo": "skip",
    }
    return make_figure(
        [bars],
        height,
        title=heading(escape(title)),
        xaxis=axis(escape(control), type="category", fixedrange=True),
        yaxis=axis(visible=False, range=[0, max(1, *heights) * 1.2], fixedrange=True),
    )
