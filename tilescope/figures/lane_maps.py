"""A row for each repeat of a vector function, or each step of the threads, and a cell for each lane or thread."""

from html import escape

import numpy as np
import plotly.graph_objects as go

from tilescope.base.translation import tr
from tilescope.figures import cells
from tilescope.figures.style import FILL_SCALE, NEUTRAL, make_figure
from tilescope.views.lanes import OFF, UNPLACED, LaneMap

_MOST_OUTLINED = 128  # lanes


def lane_map(lanes: LaneMap) -> go.Figure:
    """Later elements are darker. A lane that is off is hollow."""
    elements, width = lanes.elements, lanes.elements.shape[1]
    across, down = (tr("thread"), tr("step")) if lanes.of_threads else (tr("lane"), tr("repeat"))
    is_on, is_placed = elements != OFF, elements > UNPLACED
    where, gap = f"{across} %{{x}}, {down} %{{y}}", int(width <= _MOST_OUTLINED)
    shared = {"type": "heatmap", "showscale": False, "hoverongaps": False, "xgap": gap, "ygap": 2}
    what = "<br>" + tr("element {index} of {holder}", index="%{z:,}", holder=escape(lanes.holder))
    on = {
        "name": "on",
        "z": np.where(is_on, np.where(is_placed, elements, 0), np.nan),
        "colorscale": [[0, FILL_SCALE[1][1]], [1, FILL_SCALE[2][1]]],
        "hovertemplate": f"{where}{what if is_placed.any() else ''}<extra></extra>",
    }
    off = {
        "name": "off",
        "z": np.where(is_on, np.nan, 0).astype(np.float32),
        "colorscale": [[0, NEUTRAL], [1, NEUTRAL]],
        "hovertemplate": f"{where}<br>{tr('moves nothing')}<extra></extra>",
    }
    labels = [f"{step:,}" for step in lanes.steps]
    return make_figure(
        [shared | off, shared | on],
        110 + 18 * len(labels),
        xaxis=cells.cell_axis(across, [str(lane) for lane in range(width)]),
        yaxis=cells.cell_axis(down, labels, down=True) | {"dtick": 1},
        **cells.titled(lanes.title, "") | cells.margins(labels),
    )
