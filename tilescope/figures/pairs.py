"""Heatmaps of several plans on shared scales."""

from collections.abc import Sequence
from itertools import zip_longest

import plotly.graph_objects as go

from tilescope.checks import Finding
from tilescope.figures.heatmaps import per_tile
from tilescope.figures.style import CoreColours
from tilescope.host.planning import Plan


def per_tile_alike(
    plans: Sequence[Plan], height: int = 380, findings: Sequence[Finding | None] = ()
) -> list[go.Figure]:
    """Each has room for the most cores and tiles of any, and gives a core the same colour."""
    cores = range(max((max(plan.schedule.cores_at_once, plan.schedule.launched_cores) for plan in plans), default=0))
    tiles = range(max((int(plan.schedule.tiles_per_core.max()) for plan in plans), default=0))
    return [
        per_tile(plan, cores=cores, tiles=tiles, height=height, finding=finding, colours=CoreColours.of(*plans))
        for plan, finding in zip_longest(plans, findings)
    ]
