"""Faults in what reaches the output. They are the plan's, so they are judged on addresses and probes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from tilescope.base import words
from tilescope.base.arithmetic import Array, ceil_div, ranges_where, runs_of
from tilescope.base.blame import blaming
from tilescope.checks.finding import MOST_MARKS, Finding, at_tile
from tilescope.kernels.nests.schedule import Schedule
from tilescope.kernels.nests.simulator import simulate
from tilescope.kernels.nests.simulator.batches import Group, all_groups, groups_of
from tilescope.kernels.nests.simulator.memory import LOST, OUTSIDE_BUFFER, UNFILLED
from tilescope.kernels.nests.simulator.trace import Traced, trace
from tilescope.model.case import OUTPUT
from tilescope.values.definition import differences, expected_output
from tilescope.values.inputs import Inputs

_SAMPLED_TILES = 6
_LONGEST_SAMPLED_TILE = 2**20
_PROBED_FOR_ARITHMETIC = 32  # elements in all; a small case is probed in several rounds
_PROBED_FOR_PLACES = 2**22
_MOST_PROBES = 16


@dataclass
class _Tally:
    """The output elements that one kind of fault touches."""

    amount: int = 0
    first: tuple[int, int, int] | None = None  # tile, and its first range
    marks: list[Array] = field(default_factory=list)
    marked: int = 0
    detail: str = ""

    def add(self, traced: Traced, touched: Array, detail: str = "") -> None:
        if not touched.any():
            return
        touched = np.broadcast_to(touched, traced.at.shape)
        self.amount += int(touched.sum())
        row = int(touched.any(axis=1).argmax())
        tile = int(traced.group.tiles[traced.part][row])
        if self.first is None or tile < self.first[0]:
            start, stop = runs_of(traced.at[row][touched[row]])[0].tolist()
            self.first, self.detail = (tile, start, stop), detail
        if self.marked < MOST_MARKS:
            self.marks.append(runs_of(traced.at[touched]))
            self.marked += len(self.marks[-1])

    def finding(self, schedule: Schedule, name: str, message: str, advice: str) -> Iterator[Finding]:
        if self.first:
            tile, start, stop = self.first
            place = at_tile(schedule, tile, start=start, stop=stop, marks=np.concatenate(self.marks))
            yield Finding(name, "error", f"{message} {self.detail}".strip(), advice, self.amount, "elements", **place)


def value_findings(schedule: Schedule, whole: bool, known: Sequence[Finding]) -> Iterator[Finding]:
    """With `whole` false only a few telling tiles are traced, and no tensor is made."""
    unfilled, outside, wrong = _Tally(), _Tally(), _Tally()
    for traced in trace(all_groups(schedule) if whole else _sampled_groups(schedule)):
        _inspect(schedule, traced, unfilled, outside, wrong)
    some = "" if whole else "In a sample of tiles, "

    def counted(tally: _Tally, text: str) -> str:
        return f"{some}{words.count(tally.amount, 'output element')} {text}."

    if not any(finding.name == "buffer_overrun" for finding in known):
        advice = "Load the whole span that the tile gathers from, in pieces that fit the buffer."
        yield from outside.finding(
            schedule, "buffer_overrun", counted(outside, "came from outside a UB buffer"), advice
        )
    advice = "Make the load as long as the span that the tile reads, which may be longer than what it stores."
    yield from unfilled.finding(
        schedule, "uninitialised_read", counted(unfilled, "came from UB that no load filled"), advice
    )

    advice = "Mend the other errors first, then step through this tile and compare its sources with the definition's."
    gap = next((finding for finding in known if finding.name == "unwritten_output"), None)
    if wrong.first and not (whole and gap):
        yield from wrong.finding(schedule, "wrong_output", counted(wrong, "took the wrong data"), advice)
    elif whole and (probed := _probe(schedule, advice)):
        yield probed
    elif gap:
        message = "The unwritten elements keep whatever the memory held before."
        yield replace(gap, name="wrong_output", message=message, advice=advice)


def _sampled_groups(schedule: Schedule) -> Iterator[Group]:
    census, total = schedule.census, schedule.order.total
    if not total or max(np.max(access.elements) for access in census.accesses) > _LONGEST_SAMPLED_TILE:
        return iter(())
    one_of_each_length = np.unique(census.stored, return_index=True)[1][-_SAMPLED_TILES:]
    return groups_of(
        schedule, [0, total // 2, total - 1, *schedule.order.tiles(census.corner(one_of_each_length)).tolist()]
    )


def _inspect(schedule: Schedule, traced: Traced, unfilled: _Tally, outside: _Tally, wrong: _Tally) -> None:
    case, group, at = schedule.case, traced.group, traced.at
    inside = (at >= 0) & (at < schedule.sizes[OUTPUT])
    expected = {}
    if case.operator.sources and group.feeds and inside.any():
        with blaming(case.operator.sources):
            expected = dict(case.operator.sources(case, at if inside.all() else at * inside))
    spoiled = np.zeros((1, 1), np.int64) if group.spoiled is None else group.spoiled[None]
    never, beyond, bad = spoiled == UNFILLED, spoiled == LOST, spoiled != 0
    detail = ""
    for feed, source in zip(group.feeds, traced.sources, strict=True):
        missing = (source < 0) | (source >= schedule.sizes[feed.tensor])
        if missing.any():
            causes = [source <= OUTSIDE_BUFFER, (source == OUTSIDE_BUFFER) | (source == LOST), missing]
            if feed.width is None:
                causes = [cause.any(axis=1, keepdims=True) for cause in causes]
            never, beyond, bad = never | causes[0], beyond | causes[1], bad | causes[2]
            if causes[0].any() and feed.width:
                detail = (
                    f"The first such tile loads {feed.loaded:,} of {feed.tensor} but reads as far as position "
                    f"{feed.reach - 1:,}."
                )
        if feed.tensor in expected and source.shape[1] in (1, at.shape[1]):
            bad = bad | (source != expected[feed.tensor])
    unfilled.add(traced, never, detail)
    outside.add(traced, beyond)
    wrong.add(traced, bad & inside)


def _probe(schedule: Schedule, advice: str) -> Finding | None:
    """Compare with the definition on made values. Where sources are declared, only the arithmetic is left to try."""
    case = schedule.case
    wanted = _PROBED_FOR_ARITHMETIC if case.operator.sources else _PROBED_FOR_PLACES
    for seed in range(min(_MOST_PROBES, ceil_div(wanted, max(1, *schedule.sizes.values())))):
        inputs = Inputs(case, "probe", seed).whole()
        expected = expected_output(case, inputs)  # first, so that its temporaries are gone before the output exists
        differs = differences(case, simulate(schedule, inputs), expected).reshape(-1)
        if amount := int(np.count_nonzero(differs)):
            edges = ranges_where(differs)[:MOST_MARKS]
            start, stop = edges[0].tolist()
            near = [tile for tile in schedule.footprint.writers(np.array([start, start - 1, stop])).last if tile >= 0]
            place = at_tile(schedule, int(near[0])) if near else {}
            place |= {"tensor": OUTPUT, "start": start, "stop": stop, "marks": edges}
            message = f"{amount:,} of the {differs.size:,} output elements differ from the definition."
            return Finding("wrong_output", "error", message, advice, amount, "elements", **place)
    return None
