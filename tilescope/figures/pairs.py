"""Heatmaps of several plans on shared scales."""

from collections.abc import Sequence

import plotly.graph_objects as go

from tilescope.figures.heatmaps import per_tile
from tilescope.host.planning import Plan


def per_tile_alike(plans: Sequence[Plan], height: int = 380) -> list[go.Figure]:
    """Each has room for the most cores and tiles of any. Colours of cores and of fill are the same in every figure."""
    cores = range(max((max(plan.case.cores, plan.block_dim) for plan in plans), default=0))
    tiles = range(max((int(plan.schedule.tiles_per_core.max()) for plan in plans), default=0))
    return [per_tile(plan, cores=cores, tiles=tiles, height=height) for plan in plans]
