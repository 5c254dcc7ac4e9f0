"""Faults in what reaches the output, found by tracing addresses in place of values."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from tilescope.base import words
from tilescope.base.arithmetic import Array, runs_of
from tilescope.base.blame import blaming
from tilescope.kernels.nests.access import Access
from tilescope.kernels.nests.schedule import NestSchedule
from tilescope.kernels.nests.simulator import layout, past_limit
from tilescope.kernels.nests.simulator.batches import Group, all_groups, groups_of
from tilescope.kernels.nests.simulator.feed import Feed
from tilescope.kernels.nests.simulator.trace import Traced, trace
from tilescope.model.diagnostics import MOST_MARKS, Finding, Report
from tilescope.model.finding_kinds import KINDS, VALUE_FAULTS
from tilescope.model.premises import Cause, Reason
from tilescope.model.registry import is_built_in
from tilescope.schedule.places import at_ranges
from tilescope.schedule.steps import LOST, OUTSIDE_BUFFER, UNFILLED

_SAMPLED_TILES = 6
_LONGEST_SAMPLED_TILE = 2**20


@dataclass
class _Tally:
    """The output elements that one kind of fault touches."""

    amount: int = 0
    first: tuple[int, int, int] | None = None  # tile, and its first range
    tensor: str = ""  # the output that is marked
    marks: list[Array] = field(default_factory=list)
    marked: int = 0
    detail: str = ""

    def add(self, traced: Traced, touched: Array, detail: str = "") -> None:
        if not touched.any():
            return
        touched = np.broadcast_to(touched, traced.at.shape)
        self.amount += int(touched.sum())
        self.tensor = self.tensor or traced.group.store.tensor
        if traced.group.store.tensor != self.tensor:
            return
        row = int(touched.any(axis=1).argmax())
        tile = int(traced.group.tiles[traced.part][row])
        if self.first is None or tile < self.first[0]:
            start, stop = runs_of(traced.at[row][touched[row]])[0].tolist()
            self.first, self.detail = (tile, start, stop), detail
        if self.marked < MOST_MARKS:
            self.marks.append(runs_of(traced.at[touched]))
            self.marked += len(self.marks[-1])

    def finding(self, name: str, text: str, advice: str, schedule: NestSchedule, lead: str) -> Iterator[Finding]:
        if self.first:
            tile, start, stop = self.first
            place = at_ranges(schedule, self.tensor, np.array([[start, stop]]), tile)
            place["marks"] = np.concatenate(self.marks)
            message = f"{lead}{words.count(self.amount, 'output element')} {text}. {self.detail}".strip()
            yield Finding(name, "error", message, advice, self.amount, "elements", **place)


def traced_faults(schedule: NestSchedule, elements: int, known: Sequence[Finding]) -> Report:
    unchecked = {}
    if too_large := past_limit(schedule, elements):
        gathers = any(not operand.is_plain for access in schedule.census.accesses for operand in access.operands)
        why = Reason(Cause.TRACED_IN_PART, f"{too_large} Only a few tiles were traced.")
        unchecked = dict.fromkeys([*VALUE_FAULTS, "buffer_overrun"] if gathers else VALUE_FAULTS, why)
    return Report(list(_traced_faults(schedule, not too_large, known)), unchecked)


def sources_cover(schedule: NestSchedule) -> bool:
    case, accesses = schedule.case, schedule.census.accesses
    if not case.operator.sources or len(case.output_shapes) > 1:
        return False
    if is_built_in(case.operator) or not math.prod(case.output_shape):
        return True
    with blaming(case.operator.sources):
        declared = dict(case.operator.sources(case, np.zeros((1, 1), np.int64)))
    operands = [operand for access in accesses for operand in access.operands]
    return all(not operand.is_whole and accesses[operand.load].tensor in declared for operand in operands)


def _traced_faults(schedule: NestSchedule, whole: bool, known: Sequence[Finding]) -> Iterator[Finding]:
    """With `whole` false only a few representative tiles are traced, and no tensor is made."""
    unfilled, outside, wrong = _Tally(), _Tally(), _Tally()
    for traced in trace(all_groups(schedule) if whole else _sampled_groups(schedule)):
        _inspect(schedule, traced, unfilled, outside, wrong)
    finding = partial(_Tally.finding, schedule=schedule, lead="" if whole else "In a sample of tiles, ")
    if not any(one.name == "buffer_overrun" for one in known):
        advice = "Load the whole span that the tile gathers from, in pieces that fit the buffer."
        yield from finding(outside, "buffer_overrun", "came from outside a UB buffer", advice)
    advice = "Make the load as long as the span that the tile reads, which may be longer than what it stores."
    yield from finding(unfilled, "uninitialised_read", "came from UB that no load filled", advice)
    yield from finding(wrong, "wrong_output", "took the wrong data", KINDS["wrong_output"].advice)


def _sampled_groups(schedule: NestSchedule) -> Iterator[Group]:
    census, total = schedule.census, schedule.order.total
    if (
        not total
        or not census.accesses
        or max(np.max(access.elements) for access in census.accesses) > _LONGEST_SAMPLED_TILE
    ):
        return iter(())
    one_of_each_length = np.unique(census.stored, return_index=True)[1][-_SAMPLED_TILES:]
    return groups_of(schedule, [0, total // 2, total - 1, *schedule.groups.tile[one_of_each_length].tolist()])


def _inspect(schedule: NestSchedule, traced: Traced, unfilled: _Tally, outside: _Tally, wrong: _Tally) -> None:
    case, group, at = schedule.case, traced.group, traced.at
    inside = (at >= 0) & (at < schedule.sizes[group.store.tensor])
    expected = {}
    if case.operator.sources and group.store.tensor == case.output_name and group.feeds and inside.any():
        with blaming(case.operator.sources):
            expected = dict(case.operator.sources(case, at if inside.all() else at * inside))
    spoiled = np.zeros((1, 1), np.int64) if group.spoiled is None else group.spoiled[None]
    never, beyond, bad = spoiled == UNFILLED, spoiled == LOST, spoiled != 0
    detail = ""
    if never.any():
        detail = f"The first such tile computes {group.store.computed:,} places, which is not all that it stores."
        detail += _rows_apart(schedule, group.store)
    for feed, source in zip(group.feeds, traced.sources, strict=True):
        missing = (source < 0) | (source >= schedule.sizes[feed.tensor])
        if missing.any():
            causes = [source <= OUTSIDE_BUFFER, (source == OUTSIDE_BUFFER) | (source == LOST), missing]
            if feed.width is None:
                causes = [cause.any(axis=1, keepdims=True) for cause in causes]
            never, beyond, bad = never | causes[0], beyond | causes[1], bad | causes[2]
            if causes[0].any() and feed.width:
                detail = _why_unfilled(schedule, group.store, feed)
        if feed.tensor in expected and source.shape[1] in (1, at.shape[1]):
            bad = bad | (source != expected[feed.tensor])
    unfilled.add(traced, never, detail)
    outside.add(traced, beyond)
    wrong.add(traced, bad & inside)


def _why_unfilled(schedule: NestSchedule, store: Access, feed: Feed) -> str:
    apart = _rows_apart(schedule, feed.load) or _rows_apart(schedule, store)
    if apart and store.compute is None and not store.operands[0].table:
        return f"The first such tile stores its rows otherwise than they lie in UB.{apart}"
    return (
        f"The first such tile loads {feed.loaded:,} of {feed.tensor} but reads as far as position {feed.reach - 1:,}."
    )


def _rows_apart(schedule: NestSchedule, access: Access) -> str:
    _, length, pitch = access.ub_rows(schedule.block_elements(access))
    return (
        f" Its {access.kind} has rows of {length:,} that lie {pitch:,} apart."
        if layout.is_padded(schedule, access)
        else ""
    )
