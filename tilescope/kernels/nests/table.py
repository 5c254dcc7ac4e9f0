"""A census as rows of the event table."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tilescope.base.arithmetic import BLOCK_BYTES, Array, Ints
from tilescope.kernels.nests.access import Access
from tilescope.kernels.nests.census import Census
from tilescope.schedule.events import Events, Flag, Kind

_KINDS = {"load": Kind.LOAD, "store": Kind.STORE, "scalar": Kind.SCALAR_LOAD}
_COLUMN = {name: number for number, name in enumerate(Events._fields)}


class Statement(NamedTuple):
    """What the schedule knows of one call in the tile body, for every tile."""

    tensor: int
    itemsize: int
    buffer: int
    capacity: int  # elements
    addresses: Sequence[int]  # of the buffer's halves


def events_of(
    census: Census, statements: Sequence[Statement], first_tiles: Array, tiles_per_core: Array, kind: Kind | None = None
) -> Events:
    """A site for each call of the body, and one more before each store for its vector work."""
    tiles_of_core = tiles_per_core[census.core]
    parts = [
        (census.times[index].nonzero()[0], columns)
        for index in range(len(census.accesses))
        for columns in _rows(census, index, statements[index], tiles_of_core, kind)
    ]
    table = np.zeros((len(_COLUMN), sum(len(boxes) for boxes, _ in parts)), np.int64)
    done = 0
    for boxes, columns in parts:
        part, everywhere = table[:, done : done + len(boxes)], len(boxes) == len(first_tiles)
        for name, values in (*columns.items(), ("core", census.core), ("tile", first_tiles)):
            if isinstance(values, np.ndarray):
                part[_COLUMN[name]] = values if everywhere else values[boxes]
            elif values:
                part[_COLUMN[name]] = values
        part[_COLUMN["group"]] = boxes
        done += len(boxes)
    return Events(*table)


def site_of(index: int, kind: Kind) -> int:
    return 2 * index + (kind != Kind.VECTOR)


def _rows(
    census: Census, index: int, statement: Statement, tiles_of_core: Array, wanted: Kind | None
) -> Iterator[dict[str, Ints]]:
    access = census.accesses[index]
    kind = _KINDS[access.kind]
    room = statement.capacity * statement.itemsize
    shared: dict[str, Ints] = {"times": census.times[index], "calls": 1, "buffer": statement.buffer, "room": room}
    computes = kind == Kind.STORE and (access.compute or not access.operands[0].is_plain)
    if computes and wanted in (None, Kind.VECTOR):
        yield shared | _vector(census, index, statement.itemsize)
    if wanted in (None, kind):
        on_chip = {} if kind == Kind.SCALAR_LOAD else _on_chip(access, statement, tiles_of_core)
        yield shared | _in_memory(census, index, statement) | on_chip


def _vector(census: Census, index: int, itemsize: int) -> dict[str, Ints]:
    store = census.accesses[index]
    computed = worked = store.elements if store.computed is None else store.computed
    for operand in store.operands:
        if operand.is_whole:  # a sum reads far more than it stores
            worked = np.maximum(worked, census.accesses[operand.load].elements)
    named: dict[str, Ints] = {"kind": int(Kind.VECTOR), "site": site_of(index, Kind.VECTOR), "tensor": -1}
    return named | {"elements": computed, "bursts": 1, "burst_bytes": worked * itemsize}


def _in_memory(census: Census, index: int, statement: Statement) -> dict[str, Ints]:
    access = census.accesses[index]
    kind, (back, forward), low = _KINDS[access.kind], access.reach, census.low[index]
    goes_back = min(access.strides) < 0
    picked_from = any(one.load == index and not one.is_plain for store in census.accesses for one in store.operands)
    between_calls = math.gcd(*access.strides[: access.call_loops])
    has_bursts = not access.dense and len(access.sizes) - access.call_loops > 1
    return {
        "kind": int(kind),
        "site": site_of(index, kind),
        "flags": int(Flag.MULTI_DIM) * access.dense + int(Flag.PICKED_FROM) * picked_from,
        "tensor": statement.tensor,
        "start": access.offset + back if goes_back else access.offset,
        "stop": access.offset + forward,
        "elements": access.elements,
        "low": low + back if goes_back else low,
        "high": census.high[index] + forward,
        "step": np.gcd.reduce(census.steps[index], axis=0, initial=between_calls),
        "calls": access.calls,
        "bursts": access.bursts,
        "burst_bytes": (access.call_elements if access.dense else access.sizes[-1]) * statement.itemsize,
        "stride": access.strides[0] * statement.itemsize if has_bursts else 0,
        "pad": access.pad * statement.itemsize,
    }


def _on_chip(access: Access, statement: Statement, tiles_of_core: Array) -> dict[str, Ints]:
    rows, length, pitch = access.ub_rows(BLOCK_BYTES // statement.itemsize)
    span = length if type(rows) is int and rows == 1 else (rows - 1) * pitch + length
    address: Ints = statement.addresses[0]
    for half, other in enumerate(statement.addresses):  # a run stands for all the halves in use, so take the worst
        if other % BLOCK_BYTES:
            address = np.where((half < tiles_of_core) & (other % BLOCK_BYTES > address % BLOCK_BYTES), other, address)
    return {
        "span": (span if access.computed is None else np.maximum(span, access.computed)) * statement.itemsize,
        "pitch": pitch * statement.itemsize,
        "address": address,
    }
