"""A cliff: two neighbouring values between which the key changes, a fault or refusal begins, or a figure drops."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from tilescope.base import words
from tilescope.base.translation import phrase
from tilescope.host.planning import plan
from tilescope.search.comparing import Difference, changed_fields, first_parting
from tilescope.search.measures import MEASURES, TIME
from tilescope.search.sweep.points import Point
from tilescope.search.sweep.spans import ValueRange

A_FIFTH = 0.2 - 1e-9
_FIELDS_NAMED = 3
_NOTICEABLE = 0.02  # of the time


def growth(before: Point, after: Point) -> float:
    """Of the tensor that grows most. That much more work is no cliff."""
    sizes = after.case.sizes
    return max(1, *(sizes[name] / max(1, size) for name, size in before.case.sizes.items()))


def worsening(name: str, before: Point, after: Point) -> float:
    """The share by which a figure gets worse: 0.2 if it falls by a fifth or, for a cost, rises by one."""
    if name not in before.figures or name not in after.figures:
        return 0
    measure = MEASURES[name]
    factor = measure.factor(before.figures[name], after.figures[name], growth(before, after) if measure.is_cost else 1)
    return factor - 1 if measure.is_cost else 1 - 1 / factor


@dataclass(frozen=True)
class Cliff:
    span: ValueRange
    before: Point
    after: Point  # the next value up

    @property
    def variable(self) -> str:
        return self.span.variable.name

    @property
    def value(self) -> Any:
        return self.after.values[self.variable]

    @property
    def kind(self) -> str:
        if self.before.faults.keys() != self.after.faults.keys() and not (self.before.rejected or self.after.rejected):
            return "fault"
        if bool(self.before.rejected) != bool(self.after.rejected):
            return "refusal"
        return "mode" if self.before.state != self.after.state else "figure"

    @cached_property
    def worse(self) -> Point:
        """The side to look at. A fault, a refusal or a poor mode may lie below the cliff as well as above it."""
        before, after = self.before, self.after
        if self.kind == "figure":
            return after
        if self.kind == "mode":
            return before if _harm(after, before) > _harm(before, after) else after
        return (
            after if after.rejected or (not before.rejected and after.faults.keys() - before.faults.keys()) else before
        )

    @property
    def better(self) -> Point:
        return self.before if self.worse is self.after else self.after

    @cached_property
    def severity(self) -> tuple[float, ...]:
        """Faults, then refusals, then by time; where that is equal, by what the busiest core must do."""
        return self.kind == "fault", self.kind == "refusal", *_harm(self.better, self.worse)

    @property
    def place(self) -> str:
        step = f"{self.variable} {self.span.show(self.before.values[self.variable])} → {self.span.show(self.value)}"
        others = [f"{name} = {self.span.show(v)}" for name, v in self.after.values.items() if name != self.variable]
        first_is_worse = self.worse is self.before and self.kind == "mode"
        place = phrase("{step} at {other}", step=step, other=others[0]) if others else step
        return phrase("{place} (the first is worse)", place=place) if first_is_worse else place

    @property
    def account(self) -> str:
        """What changes. A drop in a figure may yet save time, and must not read as a loss."""
        return words.clauses(
            *self.changes, phrase("the second is {change}", change=self.time_change) if self.is_faster else ""
        )

    @property
    def time_ratio(self) -> float | None:
        """The estimated time after the step over that before it. A kernel with a fault has no time worth telling."""
        before, after = self.before, self.after
        if not (before.figures and after.figures) or before.faults or after.faults:
            return None
        return after.figures[TIME] / before.figures[TIME]

    @property
    def is_faster(self) -> bool:
        return (self.time_ratio or 1) < 1 - _NOTICEABLE

    @property
    def time_change(self) -> str | None:
        if (ratio := self.time_ratio) is None:
            return None
        if self.is_faster:
            return phrase("faster, by {share} of the time", share=words.percent(min(1 - ratio, 0.99)))
        return (
            phrase("slower, taking {ratio:,.2f} times as long", ratio=ratio)
            if ratio > 1 + _NOTICEABLE
            else phrase("about as fast")
        )

    @property
    def changes(self) -> list[str]:
        before, after = self.before, self.after
        changes = []
        if self.kind == "fault":
            for verb, one, other in (
                (phrase("{fault} begins"), after, before),
                (phrase("{fault} ends"), before, after),
            ):
                changes += [phrase(verb, fault=words.spoken(name)) for name in one.faults if name not in other.faults]
        changes += [
            phrase(
                "{figure} {a} → {b}",
                figure=measure.label,
                a=measure.show(before.figures[name]),
                b=measure.show(after.figures[name]),
            )
            for name, measure in MEASURES.items()
            if worsening(name, self.better, self.worse) >= A_FIFTH
        ]
        return (
            changes if before.state == after.state else [*changes, phrase("{a} → {b}", a=before.state, b=after.state)]
        )

    @cached_property
    def cause(self) -> str:
        """The refusal, or else the first decision that changed, or else the fields that did."""
        if self.before.tiling_key is None or self.after.tiling_key is None:
            unplanned = self.after if self.after.tiling_key is None else self.before
            return unplanned.rejected or " ".join(unplanned.faults.values())
        before, after = plan(self.before.case), plan(self.after.case)
        if parting := first_parting(before, after):
            return str(parting)
        fields = [str(change) for change in sorted(changed_fields(before, after), key=_jump, reverse=True)]
        short = [text if len(text) < 80 else text.split()[0] for text in fields[:_FIELDS_NAMED]]
        more = [phrase("{number} more", number=len(fields) - _FIELDS_NAMED)] if len(fields) > _FIELDS_NAMED else []
        return words.listed(short + more) if fields else phrase("The tiling data is the same on both sides.")

    def to_dict(self) -> dict[str, Any]:
        told = {name: getattr(self, name) for name in ("variable", "value", "kind", "changes", "cause", "time_change")}
        return {"cliff": told | {"before": self.before.to_dict(), "after": self.after.to_dict()}} | self.worse.to_dict()


def _jump(change: Difference) -> float:
    """Lengths creep up with the shape. The field that explains a cliff is one that leaps."""
    if not all(isinstance(value, int | float) for value in (change.a, change.b)):
        return 0
    return float(abs(change.b - change.a) / (abs(change.a) + abs(change.b) or 1))


def _harm(before: Point, after: Point) -> tuple[float, float, float]:
    if not (before.figures and after.figures):
        return 1, 1, 0
    grown, slower = growth(before, after), after.figures[TIME] / before.figures[TIME]
    burden = max(more / max(1, less) for less, more in zip(before.busiest, after.busiest, strict=True))
    worst_figure = max(worsening(name, before, after) for name in MEASURES)
    return round(min(slower, max(1, slower / grown)), 2), round(burden / grown, 2), worst_figure
