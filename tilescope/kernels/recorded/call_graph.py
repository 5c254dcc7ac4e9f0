"""A recording's waits, between pipes and between cores, as one list."""

import numpy as np

from tilescope.base.arithmetic import Array
from tilescope.base.families import Pipe
from tilescope.kernels.recorded.recording import RecordedGraph
from tilescope.schedule.events import Kind
from tilescope.schedule.graph import CallGraph


def call_graph(rows: Array, graph: RecordedGraph, origins: Array, tiles: Array) -> CallGraph:
    """`origins` gives the row of each event, and `tiles` its tile."""
    ops, count = graph.ops, len(rows)
    lane = ops["thread"] * len(Pipe) + ops["pipe"]
    event = np.full(count, -1)
    event[origins] = np.arange(len(origins))
    # Scalar work goes with the event before it, or else with its core's first.
    before, first = _latest(rows["core"], event >= 0), np.full(rows["core"].max(initial=0) + 1, -1)
    first[rows["core"][origins[::-1]]] = tiles[::-1]
    tile = np.where(before >= 0, np.r_[tiles, -1][event[before]], first[rows["core"]])

    meeting, clocks = _meetings(lane, ops["clock"])
    barrier = _latest(ops["thread"], rows["kind"] == Kind.BARRIER)[meeting]
    scalar, filler = _scalar_waits(rows)
    waiter = np.r_[graph.edges["wait"], scalar, meeting]
    used, number = np.unique(clocks, return_inverse=True)
    awaited = np.r_[graph.edges["signal"], filler, count + number]
    site = np.r_[graph.edges["site"], rows["site"][np.r_[scalar, np.where(barrier >= 0, barrier, meeting)]]]
    order, meetings = np.argsort(waiter, kind="stable"), [times[times > 0] - 1 for times in graph.clocks[used]]
    calls = rows["core"], ops["pipe"], lane, rows["site"], tile, event, ops["work"]
    return CallGraph(*calls, waiter[order], awaited[order], site[order], meetings)


def _latest(keys: Array, marked: Array) -> Array:
    """For each row, the last marked one up to it that has the same key, or -1."""
    order = np.argsort(keys, kind="stable")
    found = np.maximum.accumulate(np.where(marked[order], np.arange(len(keys)), -1))
    latest = np.empty_like(order)
    latest[order] = np.where((found >= 0) & (keys[order[found]] == keys[order]), order[found], -1)
    return latest


def _meetings(lane: Array, clock: Array) -> tuple[Array, Array]:
    """The rows that are the first on their lane to know of more on other cores, and their clocks."""
    order = np.argsort(lane, kind="stable") if clock.any() else np.zeros(0, int)
    is_new = (np.diff(lane[order], prepend=-1) != 0) | (np.diff(clock[order], prepend=0) != 0)
    rows = order[is_new & (clock[order] != 0)]
    return rows, clock[rows]


def _scalar_waits(rows: Array) -> tuple[Array, Array]:
    """The vendor's compiler makes a scalar access wait for the last call on its buffer."""
    is_scalar = rows["kind"] == Kind.SCALAR_WORK
    if not is_scalar.any():
        return np.zeros(0, int), np.zeros(0, int)
    last = _latest(rows["core"] * (rows["buffer"].max() + 2) + rows["buffer"], ~is_scalar)
    scalar = np.flatnonzero(is_scalar & (last >= 0) & (rows["buffer"] >= 0))
    return scalar, last[scalar]
