"""Two plans side by side: what differs, and where their tilings part."""

import itertools
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from tilescope.base import parse, words
from tilescope.base.errors import Rejected
from tilescope.base.translation import phrase
from tilescope.checks import Report
from tilescope.engine.evaluation import evaluate
from tilescope.formats.links import link, to_params, to_query
from tilescope.formats.records import case_keys
from tilescope.host.planning import Plan, plan
from tilescope.model.case import Case
from tilescope.model.declaration import Decision
from tilescope.model.diagnostics import ExitStatus
from tilescope.model.status import Outcome, exit_status
from tilescope.search.measures import MEASURES, figures_of

SIMULATED_ELEMENTS = 2**22
_COUNTS: dict[str, tuple[str, Callable[[Any], str]]] = {
    "tiles": (phrase("tiles"), "{:,}".format),
    "tails": (phrase("tails"), "{:,}".format),
    "ub_bytes_used": (phrase("UB reserved"), "{:,} B".format),
    "bytes_moved": (phrase("bytes moved"), words.size),
}
_SHOWN = {name: (measure.label, measure.show) for name, measure in MEASURES.items()} | _COUNTS
_ABSENT = phrase("none")


class Difference(NamedTuple):
    """None stands for a value that one side does not have."""

    name: str
    a: Any
    b: Any

    def __str__(self) -> str:
        return f"{self.name} {_text(self.a)} → {_text(self.b)}"


class Parting(NamedTuple):
    """The first decision that differs. One side has none if its tiling was already done."""

    number: int  # from 1
    a: Decision | None
    b: Decision | None

    def __str__(self) -> str:
        if self.a and self.b and self.a.question == self.b.question:
            return phrase("{question} {a} → {b}", question=self.a.question, a=self.a.answer, b=self.b.answer)
        return words.clauses(
            *(
                phrase("{name} asks “{question}” ({answer})", name=name, question=side.question, answer=side.answer)
                if side
                else phrase("{name} has no more to decide", name=name)
                for name, side in (("A", self.a), ("B", self.b))
            )
        )

    def to_dict(self) -> dict[str, Any]:
        return {"number": self.number, "a": self.a and self.a._asdict(), "b": self.b and self.b._asdict()}


@dataclass(frozen=True)
class Comparison:
    """The lists hold only what differs."""

    a: Plan
    b: Plan
    given: list[Difference]  # in the cases and their edits
    fields: list[Difference]
    figures: list[Difference]
    findings: list[Difference]  # as severities
    parting: Parting | None
    verdicts: tuple[str, str]
    status: ExitStatus  # of the worse plan
    reports: tuple[Report | None, Report | None]  # None for a plan that is too large to check

    @property
    def has_error(self) -> bool:
        return self.status is ExitStatus.FAILED

    @property
    def summary(self) -> str:
        if self.parting:
            return phrase(
                "The tilings part at decision {number}. {parting}.",
                number=self.parting.number,
                parting=str(self.parting),
            )
        if self.fields:
            return phrase(
                "The tilings decide alike, and differ in {fields}.", fields=words.count(len(self.fields), "field")
            )
        return phrase("The two plans are the same.") if self.given else phrase("The two cases are the same.")

    def rows(self) -> list[dict[str, str]]:
        def row(part: str, name: str, a: str, b: str, change: str = "") -> dict[str, str]:
            return {"part": part, "name": name, "A": a, "B": b, "change": change}

        rows = [row("given", name, _text(a), _text(b)) for name, a, b in self.given]
        for name, a, b in self.figures:
            label, show = _SHOWN[name]
            one, other = (_ABSENT if value is None else show(value) for value in (a, b))
            # A difference too small to print is no reason to call either side worse.
            rows.append(
                row("figure", label, one, other, phrase("about the same") if one == other else _trend(name, a, b))
            )
        for part, changes in (("finding", self.findings), ("field", self.fields)):
            rows += [row(part, name, _text(a), _text(b)) for name, a, b in changes]
        return rows

    def to_dict(self) -> dict[str, Any]:
        sides = {
            name: case_keys(side.case)
            | {"edit": side.edit, "plan": side.to_dict(), "mode": side.mode}
            | {"verdict": verdict, "link": link(side.case, side.edit)}
            for name, side, verdict in zip("ab", (self.a, self.b), self.verdicts, strict=True)
        }
        parts = ("given", "fields", "figures", "findings")
        changes = {part: {name: [a, b] for name, a, b in getattr(self, part)} for part in parts}
        return sides | changes | {"parting": self.parting and self.parting.to_dict()}


def compare(a: Plan | Case | Mapping[str, Any], b: Plan | Case | Mapping[str, Any]) -> Comparison:
    """For an edit, pass a plan. If a case is refused, the Rejected that is raised says which."""
    first, second = planned("A", a), planned("B", b)
    one, other = _examined(first), _examined(second)
    return Comparison(
        first,
        second,
        given=_changes(_given(first), _given(second)),
        fields=changed_fields(first, second),
        figures=_changes(one.figures, other.figures),
        findings=_changes(one.findings, other.findings),
        parting=first_parting(first, second),
        verdicts=(one.verdict, other.verdict),
        status=exit_status([one.outcome, other.outcome]),
        reports=(one.report, other.report),
    )


def compare_link(a: Case, b: Case) -> str:
    """The address, from the server's root, that opens two cases in Compare."""
    return "/compare?" + to_query([*to_params(a), *((f"b.{name}", value) for name, value in to_params(b))])


def first_parting(a: Plan, b: Plan) -> Parting | None:
    for number, (one, other) in enumerate(itertools.zip_longest(a.decisions, b.decisions), 1):
        if not (one and other) or (one.question, one.answer) != (other.question, other.answer):
            return Parting(number, one, other)
    return None


def changed_fields(a: Plan, b: Plan) -> list[Difference]:
    one, other = ({name: value for name, value in side.to_dict().items() if name != "tiling"} for side in (a, b))
    return _changes(one, other) + _changes(a.to_dict()["tiling"], b.to_dict()["tiling"])


class _Examined(NamedTuple):
    figures: dict[str, float]
    findings: Mapping[str, str]
    verdict: str
    outcome: Outcome

    @property
    def report(self) -> Report | None:
        return self.outcome if isinstance(self.outcome, Report) else None


def _examined(side: Plan) -> _Examined:
    result = evaluate(side, budget=SIMULATED_ELEMENTS)
    if result.problem and not result.too_large:
        raise result.problem
    if (report := result.report) is None:
        return _Examined({}, {}, phrase("not checked: {problem}", problem=result.problem), result.problem)
    counts = {} if side.schedule.was_run_in_part else _COUNTS
    figures = figures_of(side) | {name: getattr(side.stats, name) for name in counts}
    findings = {found.name: found.severity for found in reversed(report.findings)}
    return _Examined(figures, findings, report.verdict, report)


def planned(name: str, given: Plan | Case | Mapping[str, Any], edit: Mapping[str, Any] | None = None) -> Plan:
    """One side's plan, or a refusal that names the side."""
    try:
        return given if isinstance(given, Plan) else plan(given, edit)
    except Rejected as error:
        named = error.copied()
        named.args = (f"Case {name}: {error}",)
        raise named from None


def _given(side: Plan) -> dict[str, Any]:
    edits = {f"edit {name}": value for name, value in side.edit.items()}
    constants = {f"set:{one.name}": str(one.value) for one in side.case.operator.constants.settable}
    return constants | dict(to_params(side.case)) | {"soc": side.case.chip.name} | edits


def _changes(a: Mapping[str, Any], b: Mapping[str, Any]) -> list[Difference]:
    changes = (Difference(name, a.get(name), b.get(name)) for name in {**a, **b})
    return [change for change in changes if _text(change.a) != _text(change.b)]


def _text(value: object) -> str:
    return _ABSENT if value is None else parse.as_text(value)


def _trend(name: str, a: float | None, b: float | None) -> str:
    if not a or not b:
        return ""
    ratio = max(a / b, b / a)
    amount = phrase("{ratio:,.1f} times", ratio=ratio) if ratio >= 2 else words.percent(abs(b / a - 1))
    trend = phrase("up {amount}", amount=amount) if b > a else phrase("down {amount}", amount=amount)
    if name not in MEASURES:
        return trend
    return words.joined([trend, phrase("worse") if MEASURES[name].factor(a, b) > 1 else phrase("better")])
