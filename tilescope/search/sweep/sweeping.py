"""A case with one or two of its values varied."""

import itertools
import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from tilescope.base import progress, words
from tilescope.base.errors import BadInput
from tilescope.base.translation import phrase
from tilescope.formats.links import link
from tilescope.model.case import Case
from tilescope.search.options import whole_number
from tilescope.search.sweep.cliffs import Cliff
from tilescope.search.sweep.narrowing import MOST_OF_A_KIND, Cliffs, Narrower, point_at
from tilescope.search.sweep.points import DETAILS, Detail, Point, measure
from tilescope.search.sweep.spans import MOST_VALUES, ValueRange, read_span
from tilescope.search.variables import Variable, find_variable, variables

CURVE_POINTS, MAP_POINTS, MOST_POINTS = 128, 64, 8192
_MOST_BUILDS = 128
_CHECKED = {
    "modes": phrase("Faults were not looked for, and cliffs are changes of mode alone."),
    "figures": phrase("Faults were not looked for."),
    "faults": phrase("Addresses are checked at each point. No output is compared with the definition."),
}


@dataclass(frozen=True)
class Sweep:
    case: Case
    spans: list[ValueRange]  # one for curves, two for a map
    detail: Detail
    points: list[Point]  # the first variable moves fastest

    @cached_property
    def _narrowed(self) -> Cliffs:
        return Narrower(self.case, self.spans, self.detail, self.points).run()

    @property
    def cliffs(self) -> list[Cliff]:
        """The worst first. They are looked for when first asked for, so that a map can be drawn before that."""
        return self._narrowed.found

    @cached_property
    def curve(self) -> list[Point]:
        """For one variable: the points in order, with both sides of each cliff among them."""
        variable = self.spans[0].variable
        if variable.kind == "choice":
            return self.points
        sides = [side for cliff in self.cliffs for side in (cliff.before, cliff.after)]
        by_value = {point.values[variable.name]: point for point in sides + self.points}
        return [by_value[value] for value in sorted(by_value)]

    def at(self, across: int, up: int = 0) -> Point:
        """The point at these positions among each variable's values."""
        return self.points[up * len(self.spans[0].values) + across]

    @property
    def summary(self) -> str:
        modes = {point.state for point in self.points if point.tiling_key is not None}
        counts = {
            phrase("{number:,} refused"): sum(bool(point.rejected) for point in self.points),
            phrase("{number:,} with a fault"): sum(bool(point.faults) for point in self.points),
            phrase("{number:,} in doubt"): sum(bool(point.doubts) for point in self.points),
            phrase("{number:,} too large for figures"): sum(bool(point.skipped) for point in self.points),
            phrase("{number:,} not checked"): sum(point.is_unchecked for point in self.points),
        }
        points = phrase(
            "{points} in {modes}", points=words.count(len(self.points), "point"), modes=words.count(len(modes), "mode")
        )
        told = words.joined([points, *(phrase(what, number=count) for what, count in counts.items() if count)])
        checked = _CHECKED[self.detail]
        if self.detail == "faults" and any(point.is_unchecked for point in self.points):
            checked = phrase("Addresses are checked at the other points. No output is compared with the definition.")
        asked = next((message for point in self.points for message in point.doubts.values()), None)
        return words.sentences(phrase("{counts}. {checked}", counts=told, checked=checked), asked)

    @property
    def cliff_summary(self) -> str:
        if not self.cliffs:
            return phrase("No cliff was found in this range.")
        most = (
            phrase("up to {most_of_a_kind}", most_of_a_kind=MOST_OF_A_KIND) if len(self.spans) == 1 else phrase("a few")
        )
        more = (
            ""
            if self._narrowed.complete
            else phrase(" Some kinds repeat, and only {most} of each are listed.", most=most)
        )
        return phrase("{cliffs}, the worst first.{more}", cliffs=words.count(len(self.cliffs), "cliff"), more=more)

    def rows(self) -> list[dict[str, Any]]:
        has_doubts = any(point.doubts for point in self.points)
        return [
            point.values
            | {"key": point.tiling_key, "mode": point.mode, **point.figures}
            | ({"faults": " ".join(point.faults)} if self.detail == "faults" or point.faults else {})
            | ({"doubts": " ".join(point.doubts)} if has_doubts else {})
            | (
                {"not checked": " ".join(point.open_faults or ["all"]) * point.is_unchecked}
                if self.detail == "faults"
                else {}
            )
            | {"note": point.rejected or point.skipped, "link": link(point.case)}
            for point in self.points
        ]

    def cliff_rows(self) -> list[dict[str, Any]]:
        return [
            {"where": cliff.place, "kind": cliff.kind, "what changes": "; ".join(cliff.changes), "why": cliff.cause}
            | {"link": link(cliff.worse.case), "time": cliff.time_change}
            for cliff in self.cliffs
        ]


def sweep(
    case: Case | Mapping[str, Any],
    vary: Mapping[str, Any] | str | None = None,
    *,
    points: int | str | None = None,
    detail: Detail | None = None,
) -> Sweep:
    """`vary` maps one or two names to a range like "1..2^20", a list of values, or None for the usual range."""
    case = Case.from_dict(case)
    if vary is None or isinstance(vary, str):
        vary = {vary or influential_variables(case)[0].name: None}
    if not isinstance(vary, Mapping) or len(vary) not in (1, 2):
        raise BadInput("Vary one or two things, such as {'x[0]': '1..4096'}.", "vary")
    if detail not in (None, *DETAILS):
        raise BadInput(f"detail is {words.listed(DETAILS, 'or')}, not {words.quoted(detail)}.", "detail")
    is_map = len(vary) == 2
    count = whole_number(
        "points", (MAP_POINTS if is_map else CURVE_POINTS) if points is None else points, 2, MOST_VALUES
    )
    spans = [read_span(case, find_variable(case, name), given, count) for name, given in vary.items()]
    if is_map and spans[0].variable == spans[1].variable:
        raise BadInput(f"Both variables are {spans[0].variable.label}. Choose two different ones.", "vary")
    if (total := math.prod(len(span.values) for span in spans)) > MOST_POINTS:
        raise BadInput(f"The map would have {total:,} points, and the limit is {MOST_POINTS:,}.", "points")
    if (builds := math.prod(len(span.values) for span in spans if span.variable.is_constant)) > _MOST_BUILDS:
        raise BadInput(
            f"Each value of a constant takes a build. This needs {builds:,}, and the limit is {_MOST_BUILDS}.", "vary"
        )
    detail = detail or ("modes" if is_map else "faults")
    measured: list[Point] = []
    for values in itertools.product(*(span.values for span in spans[::-1])):
        progress.report(phrase("Planning {total:,} cases", total=total), len(measured) / total)
        measured.append(point_at(case, spans, values[::-1], detail))
    return Sweep(case, spans, detail, measured)


def influential_variables(case: Case) -> list[Variable]:
    """The case's variables. First come the sizes that reach the most modes, and then the longest."""

    def interest(variable: Variable) -> tuple[bool, int, int]:
        if variable.is_constant and case.operator.is_program:  # its largest is the likeliest to be a size
            return True, 1, variable.value_in(case)
        if variable.kind != "size":
            return variable.name == "cores", 0, 0
        span = read_span(case, variable, None, 24)
        planned = [point for v in span.values if (point := point_at(case, [span], [v], "modes")).tiling_key is not None]
        return len(planned) > 2, len({point.state for point in planned}), variable.value_in(case)

    return sorted(variables(case), key=interest, reverse=True)


def counterpart(case: Case) -> Case:
    """A case worth comparing with this one: the nearest in another mode, or else the same on half the cores."""
    variable = influential_variables(case)[0]
    if variable.kind == "size":
        own, value = measure(case, {}, "modes").state, variable.value_in(case)
        cliffs = sweep(case, variable.name, points=24, detail="modes").cliffs
        others = [side for c in cliffs for side in (c.before, c.after) if side.figures and side.state != own]
        if others:
            return min(others, key=lambda side: abs(side.values[variable.name] - value)).case
    return case.replace(cores=case.cores // 2 or 2)
