"""What each UB slot holds at one moment of one tile."""

from collections.abc import Iterator, Sequence

import numpy as np

from tilescope.base import words
from tilescope.base.arithmetic import BLOCK_BYTES, Array, round_up
from tilescope.base.translation import phrase
from tilescope.kernels.nests.access import Access
from tilescope.kernels.nests.census import stored_elements
from tilescope.kernels.nests.schedule import NestSchedule
from tilescope.kernels.nests.simulator import residency
from tilescope.schedule.protocol import Slot
from tilescope.schedule.steps import Contents, Phase, Stretch

_HISTORY = 2**16  # earlier tiles that are looked at
_MOST_ROWS = 48  # past this, a slot's rows are drawn as all the data and then all the padding


def ub_at(schedule: NestSchedule, tile: int, phase: Phase) -> list[Contents]:
    """Each slot once `phase` of this tile is done."""
    _, number = schedule.core_and_number(tile)
    first = tile - number
    earlier = np.array([first, *residency.earlier_loads(schedule, tile)])
    tiles = np.union1d(earlier, np.arange(max(first, tile - _HISTORY), tile + 1))
    accesses = schedule.accesses(tiles)
    return [_contents(schedule, slot, tiles - first, accesses, phase) for slot in schedule.slots]


def _contents(schedule: NestSchedule, slot: Slot, numbers: Array, accesses: Sequence[Access], phase: Phase) -> Contents:
    buffer, now = schedule.declared[slot.buffer.name], len(numbers) - 1
    users = [access for access in accesses if access.buffer == buffer.name]
    operands = [operand for access in accesses for operand in access.operands]
    if not users:
        source = next((accesses[o.load].tensor for o in operands if o.kept_in == buffer.name), None)
        note = (
            phrase("{source}, laid out to match the tile", source=source)
            if source
            else phrase("working space, whose contents are not simulated")
        )
        share = min(1, int(stored_elements(accesses, len(numbers))[now]) / max(1, schedule.tile_capacity))
        laid_out = [Stretch("data", 0, int(share * buffer.n_bytes))] if source and share and phase != "load" else []
        return Contents(slot.label, buffer.n_bytes, laid_out, note)
    access = users[0]
    happens = np.broadcast_to(access.happens, numbers.shape)
    turn = np.cumsum(happens) - 1 if buffer.turns_per_load else numbers
    mine = turn % buffer.depth == slot.half
    filled = happens & mine
    filled[now] &= access.kind == "load" or phase != "load"
    if not filled.any():
        return Contents(slot.label, buffer.n_bytes, [], phrase("nothing yet"))

    last = int(np.flatnonzero(filled)[-1])
    single = access.rows(last)
    size = schedule.itemsize(access)
    rows, length, pitch = access.ub_rows(schedule.block_elements(access))
    ever = round_up(int(np.max(((rows - 1) * pitch + length) * filled)) * size, BLOCK_BYTES)
    where = phrase(
        "{tensor} {span}",
        tensor=access.tensor,
        span=words.span(int(single.offset), int(single.offset + single.reach[1])),
    )
    if last != now and not (mine[now] and access.kind == "load" and not happens[now]):
        return Contents(
            slot.label,
            buffer.n_bytes,
            [Stretch("stale", 0, min(ever, buffer.n_bytes))],
            phrase("stale: {where}, from tile {tile:,}", where=where, tile=numbers[last]),
        )
    spans = list(_spans(schedule, single, ever, buffer.n_bytes))
    amounts = {
        state: sum(s.stop - s.start for s in spans if s.state == state)
        for state in ("padding", "stale", "past the end")
    }
    told = [phrase("{where}, kept from tile {tile:,}", where=where, tile=int(numbers[last])) if last != now else where]
    told += [
        phrase("{size:,} B {state}", size=amount, state=phrase(state)) for state, amount in amounts.items() if amount
    ]
    if phase == "store" and access is users[-1] and access.kind == "store":
        told.append(phrase("now stored"))
    if buffer.turns_per_load and int(numbers[now]) > _HISTORY:
        told.append(phrase("which half is a guess this far in"))
    return Contents(slot.label, buffer.n_bytes, spans, words.clauses(*told))


def _spans(schedule: NestSchedule, access: Access, ever: int, n_bytes: int) -> Iterator[Stretch]:
    size = schedule.itemsize(access)
    rows, length, pitch = map(int, access.ub_rows(schedule.block_elements(access)))
    data, padded = length * size, round_up((length + int(access.pad)) * size, BLOCK_BYTES)
    if rows > _MOST_ROWS:
        rows, data, padded = 1, rows * data, rows * padded
    end = (rows - 1) * pitch * size + padded
    for start in (row * pitch * size for row in range(rows)):
        for state, low, high in (("data", start, start + data), ("padding", start + data, start + padded)):
            if low < min(high, n_bytes):
                yield Stretch(state, low, min(high, n_bytes))
    if end < min(ever, n_bytes):
        yield Stretch("stale", end, min(ever, n_bytes))
    if (data_end := end - padded + data) > n_bytes:
        yield Stretch("past the end", n_bytes, data_end)
