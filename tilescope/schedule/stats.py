"""The key figures of a schedule."""

from dataclasses import dataclass, field

import numpy as np

from tilescope.base.arithmetic import Array
from tilescope.kernels.nests.schedule import Schedule


@dataclass(frozen=True)
class Stats:
    cores_used: int  # those that store something
    balance: float  # the used cores' mean output over the busiest one's
    tiles: int
    largest_tile: int  # elements; a tile that stores fewer is a tail
    tails: int
    tile_fill: float  # of its buffer, for the mean tile
    ub_bytes_used: int
    ub_fill: float  # of the budget: the share that is reserved, times tile_fill
    transfers: int
    bytes_moved: int
    median_transfer_bytes: int
    estimated: bool  # the counts come from a sample
    cores: Array = field(repr=False, compare=False)  # [loads, load_bytes, stores, store_bytes] for each block


def measure(schedule: Schedule) -> Stats:
    census = schedule.census
    cores = np.zeros((schedule.block_dim, 4), np.int64)
    sizes: list[Array] = [np.zeros(1, np.int64)]
    calls: list[Array] = [np.zeros(1, np.int64)]
    for index, access in census.of_kind("load", "store"):
        calls.append(census.times[index] * access.calls)
        sizes.append(np.broadcast_to(access.call_elements * schedule.itemsize(access), census.nest.shape))
        column = 2 * (access.kind == "store")
        cores[:, column] += census.per_core(calls[-1], schedule.block_dim)
        cores[:, column + 1] += census.per_core(calls[-1] * sizes[-1], schedule.block_dim)
    loads, load_bytes, stores, store_bytes = cores.sum(axis=0).tolist()
    used = int(np.count_nonzero(cores[:, 3]))
    stored, tiles = census.stored, census.tiles
    largest = int(stored.max(initial=0))
    tile_fill = int((stored * tiles).sum()) / max(1, schedule.order.total * schedule.tile_capacity)
    return Stats(
        cores_used=used,
        balance=store_bytes / (used * int(cores[:, 3].max())) if used else 1.0,
        tiles=schedule.order.total,
        largest_tile=largest,
        tails=int(tiles[(stored > 0) & (stored < largest)].sum()),
        tile_fill=tile_fill,
        ub_bytes_used=schedule.ub_bytes_used,
        ub_fill=tile_fill * schedule.ub_bytes_used / max(1, schedule.case.ub_bytes),
        transfers=loads + stores,
        bytes_moved=load_bytes + store_bytes,
        median_transfer_bytes=_weighted_median(np.concatenate(sizes), np.concatenate(calls)),
        estimated=census.sampled or not census.verified,
        cores=cores,
    )


def _weighted_median(values: Array, weights: Array) -> int:
    order = np.argsort(values, kind="stable")
    running = np.cumsum(weights[order])
    return int(values[order[np.searchsorted(running, (running[-1] + 1) // 2)]]) if running[-1] else 0
