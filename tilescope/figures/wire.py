"""A figure as JSON, for a page that brings its own colours and fonts."""

import plotly.graph_objects as go
from plotly.io.json import to_json_plotly


def to_json(figure: go.Figure) -> str:
    drawn = figure.to_dict()
    drawn["layout"].pop("template", None)
    return str(to_json_plotly(drawn))
