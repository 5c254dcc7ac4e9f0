"""The key figures of a schedule."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from tilescope.base.arithmetic import Array
from tilescope.base.families import Memory
from tilescope.schedule.events import Kind, totals
from tilescope.schedule.protocol import Schedule


class Traffic(NamedTuple):
    """Each array has an entry for each block."""

    loads: Array
    load_bytes: Array
    stores: Array
    store_bytes: Array

    @property
    def transfers(self) -> Array:
        return self.loads + self.stores

    @property
    def n_bytes(self) -> Array:
        return self.load_bytes + self.store_bytes


@dataclass(frozen=True)
class Stats:
    cores_used: int  # those that do anything
    cube_cores_used: int  # among those
    blocks_used: int  # the same, unless blocks take turns on the cores
    balance: float  # the used cores' mean share of the leading tensor, over the busiest one's, among its kind
    tiles: int
    largest_tile: int  # elements of the leading tensor; a tile that moves fewer is a tail
    tails: int
    tile_fill: float  # of its buffer, for the mean tile
    ub_bytes_used: int
    ub_fill: float  # of the budget: the share that is reserved, times tile_fill
    l0c_fill: float  # by the sums of the mean matrix product, in each half of their buffer; 0 if there is none
    transfers: int
    bytes_moved: int
    median_transfer_bytes: int
    estimated: bool  # the counts come from a sample
    traffic: Traffic = field(repr=False, compare=False)
    shares: Array = field(repr=False, compare=False)  # bytes of the leading tensor, for each core that gets a block


def measure(schedule: Schedule) -> Stats:
    events, groups, blocks = schedule.summary, schedule.groups, schedule.launched_cores
    calls, call_bytes = events.transfers, events.call_bytes
    lanes = events.core + blocks * events.of(Kind.STORE)
    (loads, stores), (loaded, stored) = (
        totals(lanes, amounts, 2 * blocks).reshape(2, blocks) for amounts in (calls, calls * call_bytes)
    )
    traffic = Traffic(loads, loaded, stores, stored)
    n_cores = min(blocks, schedule.cores_at_once)
    busy_blocks = np.bincount(events.core, ~events.of(Kind.BARRIER)).nonzero()[0]
    used = np.bincount(busy_blocks % n_cores).nonzero()[0]
    moved = groups.elements * groups.tiles
    shares = totals(groups.core % n_cores, moved, n_cores) * schedule.tensors[schedule.lead.tensor].itemsize
    is_cube = schedule.mix.is_cube(used)
    alike = shares[used[is_cube == schedule.mix.is_cube(int(shares.argmax()))]]
    largest, room = int(groups.elements.max(initial=0)), schedule.n_tiles * schedule.tile_capacity
    tile_fill = min(1.0, int(moved.sum()) / room) if room else 0.0  # what overruns a buffer does not fill it
    return Stats(
        cores_used=len(used),
        cube_cores_used=int(np.count_nonzero(is_cube)),
        blocks_used=len(busy_blocks),
        balance=int(alike.sum()) / (len(alike) * int(shares.max())) if largest else 1.0,
        tiles=schedule.n_tiles,
        largest_tile=largest,
        tails=int(groups.tiles[(groups.elements > 0) & (groups.elements < largest)].sum()),
        tile_fill=tile_fill,
        ub_bytes_used=schedule.ub_bytes_used,
        ub_fill=tile_fill * schedule.ub_bytes_used / max(1, schedule.case.ub_bytes),
        l0c_fill=_l0c_fill(schedule) if schedule.multiplies else 0.0,
        transfers=int(calls.sum()),
        bytes_moved=int(traffic.n_bytes.sum()),
        median_transfer_bytes=_weighted_median(call_bytes, calls),
        estimated=schedule.estimated,
        traffic=traffic,
        shares=shares,
    )


def _l0c_fill(schedule: Schedule) -> float:
    products = schedule.summary.take(schedule.summary.of(Kind.MMAD))
    n_bytes = np.average(products.call_bytes, weights=products.times) * schedule.depth_in(Memory.L0C)
    return float(min(1, n_bytes / schedule.case.cube_bytes[Memory.L0C.name]))


def _weighted_median(values: Array, weights: Array) -> int:
    order = values.argsort()
    running = weights[order].cumsum()
    return int(values[order[running.searchsorted((running[-1] + 1) // 2)]]) if weights.any() else 0
