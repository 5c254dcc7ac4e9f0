"""Joins a recording's rows, which tell of GM, with its accesses on the chip."""

import numpy as np

from tilescope.base.arithmetic import Array
from tilescope.kernels.recorded.recording import RecordedGraph
from tilescope.schedule.accesses import ACCESS, GM
from tilescope.schedule.events import Flag, Kind

_EXTENT = ("offset", "bursts", "length", "stride")
_SCALAR = (Kind.SCALAR_LOAD, Kind.SCALAR_STORE, Kind.SCALAR_WORK)


def accesses_of(rows: Array, graph: RecordedGraph, tensors: Array, cores: int) -> Array | None:
    """`tensors` has each row's place in the schedule's. None if the graph has left its accesses out."""
    if not len(graph.accesses) and (rows["kind"] <= Kind.STORE).any():
        return None
    table = np.concatenate([_in_gm(rows, tensors), _on_chip(rows, graph, cores)])
    table["op"] = _joined(rows, graph, table)[table["op"]]
    return table[np.argsort(table["op"], kind="stable")]


def _in_gm(rows: Array, tensors: Array) -> Array:
    """An atomic store also reads what is there."""
    plain, atomic = np.flatnonzero(tensors >= 0), np.flatnonzero((tensors >= 0) & (rows["flags"] & Flag.ATOMIC != 0))
    table = np.zeros(len(plain) + len(atomic), ACCESS)
    table["op"] = ops = np.r_[plain, atomic]
    table["memory"], table["object"], table["operand"] = GM, tensors[ops], -1
    table["writes"][: len(plain)] = np.isin(rows["kind"][plain], (Kind.STORE, Kind.SCALAR_STORE))
    for name in _EXTENT:
        table[name] = rows[name][ops]
    return table


def _on_chip(rows: Array, graph: RecordedGraph, cores: int) -> Array:
    accesses = graph.accesses
    table, own = np.zeros(len(accesses), ACCESS), rows[accesses["op"]]
    for name in ("op", "operand", "writes", *_EXTENT):
        table[name] = accesses[name]
    table["core"], table["memory"] = own["core"] % cores, GM + 1 + accesses["memory"]
    # A load also writes padding, which has no source.
    loads = (own["kind"] == Kind.LOAD) & (own["flags"] & Flag.MULTI_DIM == 0)
    for name, column in (("bursts", "bursts"), ("length", "length"), ("stride", "pitch")):
        table[name][loads] = own[column][loads]
    table["offset"][loads] += graph.ops["work"][accesses["op"][loads]]
    return np.asarray(table[~loads | (np.diff(table["op"], prepend=-1) > 0)])


def _joined(rows: Array, graph: RecordedGraph, table: Array) -> Array:
    """For each row, the last of those that make one op with it.

    A load of several axes has many rows in GM, and then one access on the chip. A scalar loop that writes as many
    elements as it reads is taken to work element by element.
    """
    numbers, work = np.arange(len(rows)), graph.ops["work"]
    writes, is_scalar = np.isin(numbers, table["op"][table["writes"] == 1]), np.isin(rows["kind"], _SCALAR)
    goes_on = (rows["flags"] & Flag.MULTI_DIM != 0) & ~writes
    goes_on[:-1] |= (
        is_scalar[:-1] & is_scalar[1:] & ~writes[:-1] & writes[1:] & (work[:-1] == work[1:]) & (work[1:] > 1)
    )
    return np.minimum.accumulate(np.where(goes_on, len(rows), numbers)[::-1])[::-1]
