"""Finds the exact value of each cliff between a sweep's grid points, by bisection."""

import heapq
import itertools
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from tilescope.base import progress
from tilescope.model.case import Case
from tilescope.search.measures import MEASURES
from tilescope.search.sweep.cliffs import A_FIFTH, Cliff, worsening
from tilescope.search.sweep.points import DETAILS, Detail, Point, measure
from tilescope.search.sweep.spans import ValueRange
from tilescope.search.variables import assign

# A figure that drops and then recovers leaves no trace at points that are far apart. So points are added until they
# are an eighth of an octave apart, across which a drop of a fifth still shows as a tenth, and that much is followed up.
_PROBES_PER_OCTAVE = 8
_SUSPICIOUS = 0.1
# Some cliffs repeat without end, such as at every multiple of 8. These many of each kind are narrowed.
MOST_OF_A_KIND, _MOST_OFF_CENTRE = 16, 3
_DEAD_ENDS = 10  # for each cliff that may be found


class Cliffs(NamedTuple):
    found: list[Cliff]  # the worst first
    complete: bool  # False if some kind had more than are narrowed


class _Line(NamedTuple):
    """One variable moves, and any other stays."""

    axis: int
    held: tuple[Any, ...]
    thorough: bool

    def at(self, value: Any) -> tuple[Any, ...]:
        return (*self.held[: self.axis], value, *self.held[self.axis :])


class _Stretch(NamedTuple):
    line: _Line
    watched: str  # "modes", "faults", or the name of a figure
    low: Any
    high: Any


class Narrower:
    def __init__(self, case: Case, spans: Sequence[ValueRange], detail: Detail, points: Sequence[Point]) -> None:
        self._case, self._spans, self._detail = case, spans, detail
        self._points = {tuple(point.values.values()): (DETAILS.index(detail), point) for point in points}
        self._watched = ["modes", *MEASURES, "faults"][: {"modes": 1, "figures": -1, "faults": None}[detail]]
        self._queue: list[tuple[float, int, _Stretch]] = []
        self._order = itertools.count()

    def run(self) -> Cliffs:
        pairs = [(line, *pair) for line in self._lines() for pair in itertools.pairwise(self._values(line))]
        for done, (line, low, high) in enumerate(pairs):
            progress.report("Looking between the grid points", done / len(pairs))
            for watched in self._watched[::-1]:  # the most detailed first, so that each point is measured once
                self._follow_up(_Stretch(line, watched, low, high))
        cliffs: dict[object, Cliff] = {}
        effort: Counter[object] = Counter()
        complete, waiting = True, len(self._queue)
        while self._queue:
            stretch = heapq.heappop(self._queue)[2]
            kind = self._kind(stretch)
            if effort[kind] >= _DEAD_ENDS * (MOST_OF_A_KIND if stretch.line.thorough else _MOST_OFF_CENTRE):
                complete = False
                continue
            progress.report("Narrowing the cliffs", max(0, 1 - len(self._queue) / waiting))
            cliff = self._narrowed(stretch)
            effort[kind] += _DEAD_ENDS if cliff else 1
            if cliff:
                # A straight edge of a map is one cliff, however many rows cross it.
                edge = cliff.variable, cliff.value, cliff.before.state, cliff.after.state
                cliffs[edge] = max(cliffs.get(edge, cliff), cliff, key=lambda cliff: cliff.severity)
        return Cliffs(sorted(cliffs.values(), key=lambda cliff: cliff.severity, reverse=True), complete)

    def _lines(self) -> Iterator[_Line]:
        """A curve is one line. A map has its rows and columns, and the two through the case itself are thorough."""
        if len(self._spans) == 1:
            yield _Line(0, (), True)
            return
        for axis, other in enumerate(self._spans[::-1]):
            own = other.variable.value_in(self._case)
            if own in other.values or (other.variable.kind != "choice" and other.values[0] < own < other.values[-1]):
                yield _Line(axis, (own,), True)
            yield from (_Line(axis, (value,), False) for value in other.values if value != own)

    def _values(self, line: _Line) -> Iterator[Any]:
        span = self._spans[line.axis]
        yield span.values[0]
        for low, high in itertools.pairwise(span.values):
            if line.thorough and span.variable.kind in ("size", "int") and high > 1 and not span.variable.is_constant:
                start = max(1, low)
                steps = math.ceil(_PROBES_PER_OCTAVE * math.log2(high / start))
                probes = {round(start * (high / start) ** (step / steps)) for step in range(low >= 1, steps)}
                inside = sorted(probe for probe in probes if low < probe < high)
                yield from (probe for probe in inside if not self._is_unasked_refusal(line, low, probe, high))
            yield high

    def _is_unasked_refusal(self, line: _Line, low: Any, probe: Any, high: Any) -> bool:
        """Whoever lists 16, 32 and 64 need not be told that 17 is refused."""
        points = (self._point(line, value, "modes").rejected for value in (low, high, probe))
        return self._spans[line.axis].is_listed and [*map(bool, points)] == [False, False, True]

    def _point(self, line: _Line, value: Any, detail: Detail) -> Point:
        values = line.at(value)
        if self._points.get(values, (-1,))[0] < DETAILS.index(detail):
            self._points[values] = DETAILS.index(detail), point_at(self._case, self._spans, values, detail)
        return self._points[values][1]

    def _ends(self, stretch: _Stretch) -> tuple[Point, Point]:
        detail = next((detail for detail in DETAILS if detail == stretch.watched), DETAILS[1])
        return self._point(stretch.line, stretch.low, detail), self._point(stretch.line, stretch.high, detail)

    def _change(self, stretch: _Stretch) -> float:
        low, high = self._ends(stretch)
        if stretch.watched == "modes":
            return low.state != high.state
        if stretch.watched == "faults":
            return low.faults.keys() != high.faults.keys() and not any(p.rejected or p.skipped for p in (low, high))
        return worsening(stretch.watched, low, high)

    def _kind(self, stretch: _Stretch) -> object:
        ends = self._ends(stretch)
        sides: dict[str, list[object]] = {
            "modes": [end.state for end in ends],
            "faults": [tuple(end.faults) for end in ends],
        }
        return stretch.line.axis, stretch.line.thorough, stretch.watched, *sides.get(stretch.watched, ())

    def _follow_up(self, stretch: _Stretch) -> None:
        if (change := self._change(stretch)) >= _SUSPICIOUS:
            heapq.heappush(self._queue, (-change, next(self._order), stretch))

    def _narrowed(self, stretch: _Stretch) -> Cliff | None:
        """Follow the half that changes more, and leave the other for later."""
        line, span = stretch.line, self._spans[stretch.line.axis]
        while (middle := span.between(stretch.low, stretch.high)) is not None:
            if self._is_unasked_refusal(line, stretch.low, middle, stretch.high):
                break
            halves = stretch._replace(high=middle), stretch._replace(low=middle)
            stretch, other = sorted(halves, key=self._change, reverse=True)
            self._follow_up(other)
            if self._change(stretch) < _SUSPICIOUS:
                return None
        if self._change(stretch) < A_FIFTH:
            return None
        detail: Detail = "faults" if self._detail == "faults" else "figures"
        return Cliff(span, self._point(line, stretch.low, detail), self._point(line, stretch.high, detail))


def point_at(case: Case, spans: Sequence[ValueRange], values: Sequence[Any], detail: Detail) -> Point:
    given = {span.variable: value for span, value in zip(spans, values, strict=True)}
    return measure(assign(case, given), {variable.name: value for variable, value in given.items()}, detail)
