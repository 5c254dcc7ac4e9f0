"""Sorts tiles into groups of one form, which then run together as [tiles, length] arrays."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from tilescope.base import progress
from tilescope.base.arithmetic import Array, equal_rows
from tilescope.base.blame import MISTAKES, blamed, blaming, ending, place_of
from tilescope.base.dtypes import poison
from tilescope.base.lazy import lazy
from tilescope.kernels.nests.access import Access, Operand, pick
from tilescope.kernels.nests.schedule import NestSchedule
from tilescope.kernels.nests.simulator import layout, residency
from tilescope.kernels.nests.simulator.feed import Feed, not_fitting
from tilescope.model.registry import is_built_in
from tilescope.schedule.steps import LOST, UNFILLED

_TILES_AT_ONCE = 2**15
_ELEMENTS_AT_ONCE = 2**17  # so that a batch and its temporaries stay in the processor's cache
_DIRECT_BATCHES = 16  # taken at once where there are no temporaries
_MOST_ORDERED_RUNS = 2048


class Group:
    """Tiles whose store, and the loads behind it, have the same lengths."""

    def __init__(self, schedule: NestSchedule, tiles: Array, store: Access, offsets: Array, feeds: list[Feed]) -> None:
        self.tiles, self.store, self.offsets, self.feeds = tiles, store, offsets, feeds
        self._all_tiles = schedule.order.total
        self.width = int(store.elements)
        self._fills = is_built_in(schedule.case.operator) and _takes_out(store.compute)
        self._dtype, self._body = schedule.dtypes[store.tensor], schedule.program.tile
        plain = [feed.load for feed, operand in zip(feeds, store.operands, strict=True) if operand.is_plain]
        self.spoiled = _spoiled(layout.not_computed(schedule, store, plain), not_fitting(schedule, store))

    @lazy
    def _is_direct(self) -> bool:
        """Whether results need no temporaries, and so can be written straight to the output in long batches."""
        compute = self.store.compute
        simple = self._fills or not self.feeds or compute is None
        return simple and self.spoiled is None and all(feed.is_lent_or_kept for feed in self.feeds)

    def parts(self, task: str, direct: bool = False) -> Iterator[slice]:
        """Batches of tiles. Where it costs few more of them, each keeps to tiles that are evenly spaced."""
        loaded = [
            feed.loaded * (np.count_nonzero(np.diff(feed.offsets)) / len(self.tiles) if feed.resident else 1)
            for feed in self.feeds
        ]
        at_once = _ELEMENTS_AT_ONCE * (2 if self.store.compute is None else 1)  # a copy has one temporary
        rows = max(1, int(at_once // max([self.width, *loaded])))
        ends = [len(self.tiles)]
        if len(self.tiles) > rows:
            steps = np.diff(self.offsets)
            uneven = np.flatnonzero(steps[1:] != steps[:-1])
            uneven = uneven[np.diff(uneven, prepend=-2) > 1] + 2  # one jump changes two steps
            if len(uneven) <= len(self.tiles) // rows:
                ends = [*uneven.tolist(), *ends]
                rows *= _DIRECT_BATCHES if direct and self._is_direct else 1
        for begin, end in itertools.pairwise([0, *ends]):
            for start in range(begin, end, rows):
                progress.report(task, self.tiles[start] / self._all_tiles)
                yield slice(start, min(start + rows, end))

    def result(self, operands: Sequence[Array], part: slice, into: Array | None = None) -> Array:
        """The output buffer of each tile of a part, or one row for them all. It is `into` if that could be filled."""
        compute, count = self.store.compute, len(self.tiles[part])
        try:
            if into is not None and self.spoiled is None and compute and self._fills:
                compute(*operands, out=into)
                return into
            with ending(compute):
                rows = np.asarray(compute(*operands) if compute else operands[0])
            if into is not None and self.spoiled is None:
                np.copyto(into, rows, casting="unsafe")
                return into
            if rows.shape != (count, self.width):
                rows = np.broadcast_to(rows, (1 if rows.ndim < 2 or len(rows) == 1 else count, self.width))
            rows = rows.astype(self._dtype, copy=False)
        except MISTAKES as error:
            raise blamed(error, place_of(compute if hasattr(compute, "__code__") else self._body)) from error
        return rows if self.spoiled is None else np.where(self.spoiled, poison(self._dtype), rows)


def _takes_out(compute: object) -> bool:
    return isinstance(compute, np.ufunc) or "out" in (getattr(compute, "__kwdefaults__", None) or ())


def _spoiled(not_computed: Array | None, lost: Array | None) -> Array | None:
    """For each stored element 0, or why it is no result of the computation."""
    causes = None if not_computed is None else np.where(not_computed, UNFILLED, 0)
    return causes if lost is None else np.where(lost, LOST, 0 if causes is None else causes)


def all_groups(schedule: NestSchedule) -> Iterator[Group]:
    firsts, total = schedule.order.nest_first, schedule.order.total
    # Tiles of one nest are located several times faster than a mixture, so a long nest runs on its own.
    long = np.flatnonzero(np.diff(firsts) >= _TILES_AT_ONCE // 4)
    for begin, end in itertools.pairwise(np.unique(np.r_[0, firsts[long], firsts[long + 1], total]).tolist()):
        for start in range(begin, end, _TILES_AT_ONCE):
            tiles = np.arange(start, min(start + _TILES_AT_ONCE, end))
            yield from _groups(schedule, tiles, residency.earlier_loads(schedule, start))


def groups_of(schedule: NestSchedule, tiles: Sequence[int]) -> Iterator[Group]:
    """The groups of a few tiles from anywhere in the launch."""
    earlier = [load for tile in tiles for load in residency.earlier_loads(schedule, tile)]
    return _groups(schedule, np.unique(tiles), earlier)


def _groups(schedule: NestSchedule, wanted: Array, earlier: Sequence[int]) -> Iterator[Group]:
    tiles, is_wanted = wanted, np.ones(len(wanted), bool)
    if others := sorted({tile for tile in earlier if tile not in wanted}):
        places = np.searchsorted(wanted, others)
        tiles, is_wanted = np.insert(wanted, places, others), np.insert(is_wanted, places, False)
    accesses = schedule.accesses(tiles)
    for index, store in enumerate(accesses):
        if store.kind != "store" or not len(rows := np.flatnonzero(is_wanted & store.happens)):
            continue
        loads = [_held(schedule, tiles, accesses[:index], operand) for operand in store.operands]
        form = [*store.sizes, store.computed, *(size for load in loads for size in load.sizes)]
        form += [key for operand in store.operands for key in operand.keys]
        laid_out = store.compute is None and _copies_across_rows(schedule, loads[0], store)
        form += [store.operands[0].start] if laid_out else []
        for chosen in _alike(rows, form, _ordered_runs(schedule, store)):
            single = store.rows(int(chosen[0]))
            operands = store.operands
            if laid_out:
                start = int(pick(operands[0].start, int(chosen[0])))
                table = partial(layout.copied, schedule, loads[0].rows(int(chosen[0])), single, start)
                operands = (replace(operands[0], start=0, table=table),)
            feeds = [
                _feed(schedule, load, operand, chosen, int(single.elements))
                for load, operand in zip(loads, operands, strict=True)
            ]
            yield Group(schedule, _each(tiles, chosen), single, _each(store.offset, chosen), feeds)


def _copies_across_rows(schedule: NestSchedule, load: Access, store: Access) -> bool:
    """Whether a copy's elements are any but the next ones loaded, because one side has padding between its rows."""
    (operand,) = store.operands
    if load.kind == "scalar" or operand.table or operand.is_whole:
        return False
    if layout.is_padded(schedule, store):
        return True
    if not layout.is_padded(schedule, load):
        return False
    length = np.maximum(load.sizes[-1], 1)
    return bool(np.any(operand.start % length + store.elements > length))


def _ordered_runs(schedule: NestSchedule, store: Access) -> float:
    """Into how many runs tiles may be cut to keep their order. It decides the output only where stores overlap."""
    coverage = schedule.coverage(store.tensor)
    is_faulty = len(coverage.gaps) or len(coverage.overlaps) or coverage.least_unwritten
    return 0 if coverage.exactly_once else _MOST_ORDERED_RUNS if is_faulty else math.inf


def _each(values: Any, chosen: Array) -> Array:
    if not isinstance(values, np.ndarray):
        return np.full(len(chosen), values)
    return values if len(values) == len(chosen) else values[chosen]


def _held(schedule: NestSchedule, tiles: Array, before: Sequence[Access], operand: Operand) -> Access:
    """For each tile, the load whose data the operand's buffer holds."""
    load = before[operand.load]
    if load.kind == "load":  # a later load into the same buffer replaces it
        later = [a for a in before[operand.load :] if a.kind == "load" and a.buffer == load.buffer and a.when is True]
        load = later[-1] if later else load
    if load.when is True:
        return load
    core = schedule.order.core_of(tiles)
    number = tiles - schedule.order.core_first[core]
    held = residency.holders(
        np.broadcast_to(load.when, tiles.shape), core, number, residency.halves(schedule, load, operand)
    )
    load = load.rows(held)
    return load if held.min() >= 0 else replace(load, sizes=(load.sizes[0] * (held >= 0), *load.sizes[1:]))


def _alike(rows: Array, form: Sequence[Any], most_runs: float) -> list[Array]:
    """`rows` in groups that agree on every value of `form`; in program order, up to `most_runs`."""
    columns = [values[rows] for values in form if isinstance(values, np.ndarray) and (values != values[0]).any()]
    if not columns:
        return [rows]
    if most_runs:
        changes = np.flatnonzero(np.any([np.diff(column) != 0 for column in columns], axis=0))
        if len(changes) < most_runs:
            return np.split(rows, changes + 1)
    return [rows[group] for group in equal_rows(columns)]


def _feed(schedule: NestSchedule, load: Access, operand: Operand, chosen: Array, width: int) -> Feed:
    first = int(chosen[0])
    single, table = load.rows(first), None
    if operand.table:
        with blaming(operand.table):
            table = np.asarray(operand.table(*(int(pick(key, first)) for key in operand.keys)), np.int64).ravel()
        # A table that is too short leaves the rest of the tile with nothing.
        table = np.concatenate([table[:width], np.full(max(0, width - len(table)), single.elements)])
    takes_all = load.kind == "scalar" or operand.is_whole
    return Feed(
        load=single,
        offsets=_each(load.offset, chosen),
        resident=load.when is not True,
        width=None if takes_all else width,
        start=pick(operand.start, chosen),
        table=table,
        capacity=schedule.capacity(load),
        lost=not_fitting(schedule, single) if single.elements else None,
    )
