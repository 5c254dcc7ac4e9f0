"""A seeded search for faults and waste, each kind shrunk to a minimal case."""

import itertools
import time
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from tilescope.base import progress, words
from tilescope.base.dtypes import dtype_name
from tilescope.base.errors import BadInput, Rejected
from tilescope.base.limits import SCHEDULED_ELEMENTS
from tilescope.checks import Finding, Report
from tilescope.checks.waste import waste_findings
from tilescope.engine.evaluation import evaluate_quietly
from tilescope.formats.links import link
from tilescope.formats.records import case_keys
from tilescope.host.planning import plan
from tilescope.model.case import Case, examples
from tilescope.model.declaration import Operator
from tilescope.model.registry import find_operator
from tilescope.search.hunt.candidates import Bounds, Candidates, elements_of
from tilescope.search.hunt.shrinking import shrink
from tilescope.search.options import whole_number

TRIES, SECONDS, MAX_ELEMENTS = 600, 30, 2**22
MOST_TRIES, MOST_SECONDS = 10**6, 86_400
SIMULATED_ELEMENTS = 2**16  # a larger simulation would cost as much as many tries
# With no `sources` declared, only a simulation shows a misplaced element, so some larger cases get one too.
_DEEP_ELEMENTS, _DEEP_EVERY = 2**21, 4
_SEARCH_SHARE = 0.8  # of the time; the rest is kept for shrinking waste


@dataclass(frozen=True)
class Find:
    """One kind of fault or waste. Each of its two cases comes with its own finding."""

    case: Case  # the smallest
    finding: Finding
    mode: str
    worst_case: Case  # of the cases tried, the one with the largest amount
    worst_finding: Finding
    count: int = 1  # of the cases tried
    minimal: bool = False  # False if time ran out while it was shrinking
    seconds: float = field(default=0, compare=False)  # from the start of the hunt until it was minimal

    @property
    def name(self) -> str:
        return self.finding.name

    @property
    def is_fault(self) -> bool:
        return self.finding.severity == "error"

    def to_dict(self) -> dict[str, Any]:
        worst = case_keys(self.worst_case) | {"finding": self.worst_finding.to_dict()}
        return {
            "id": self.name,
            **case_keys(self.case),
            "mode": self.mode,
            "finding": self.finding.to_dict(),
            "minimal": self.minimal,
            "count": self.count,
            "link": link(self.case),
            "worst": worst | {"link": link(self.worst_case)},
        }


@dataclass(frozen=True)
class Hunt:
    faults: list[Find]  # faults, broken copy rules and crashes, one for each name and mode
    waste: list[Find]  # one for each name, the commonest first
    modes: dict[str, int]  # how many tries each took
    tries: int
    partly_checked: int  # tries that were too large to simulate
    timed_out: bool
    platform: str  # the chip and budget, in a sentence

    @property
    def finds(self) -> list[Find]:
        return self.faults + self.waste

    @property
    def summary(self) -> str:
        found = f"{words.count(len(self.faults), 'kind')} of fault" if self.faults else "no fault"
        waste = f"{words.count(len(self.waste), 'kind')} of waste" if self.waste else "no waste"
        text = f"{words.count(self.tries, 'case')} in {words.count(len(self.modes), 'mode')}: {found}, and {waste}."
        if self.partly_checked:
            text += f" In {words.count(self.partly_checked, 'large case')}, values were traced for only a few tiles."
        return text + " The time ran out." * self.timed_out

    def rows(self) -> list[dict[str, Any]]:
        return [
            {
                "kind": "fault" if find.is_fault else "waste",
                "finding": find.name,
                "mode": find.mode,
                "smallest case": str(find.case),
                "what happens": find.finding.message,
                "minimal": find.minimal,
                "cases": find.count,
                "worst case": str(find.worst_case),
                "at worst": find.worst_finding.message,
                "link": link(find.case),
            }
            for find in self.finds
        ]


def hunt(
    op: str,
    *,
    soc: str | None = None,
    cores: int | str | None = None,
    ub_bytes: int | str | None = None,
    dtype: object = None,
    attrs: Mapping[str, Any] | None = None,
    max_elements: int | str = MAX_ELEMENTS,
    max_axis: int | str | None = None,
    seed: int | str = 0,
    tries: int | str = TRIES,
    seconds: int | str = SECONDS,
    so_far: Callable[[Hunt], object] | None = None,
) -> Hunt:
    """Try shapes until `tries` or `seconds` run out. `attrs` are held fixed.

    `so_far` is given what has been found whenever that grows, for a caller who may stop the hunt.
    """
    operator = find_operator(op)
    most = whole_number("max_elements", max_elements, 1, SCHEDULED_ELEMENTS)
    longest = most if max_axis is None else whole_number("max_axis", max_axis, 1, SCHEDULED_ELEMENTS)
    platform = {"soc": soc, "cores": cores, "ub_bytes": ub_bytes}
    bounds = Bounds(platform, _dtypes(operator, dtype), _fixed(operator, attrs or {}), most, longest)
    candidates = Candidates(operator, bounds, whole_number("seed", seed, 0, 2**64 - 1))
    n_tries = whole_number("tries", tries, 1, MOST_TRIES)
    hunter = _Hunter(bounds, n_tries, whole_number("seconds", seconds, 1, MOST_SECONDS), so_far)
    result = hunter.run(candidates)
    if not result.tries:
        cause = candidates.refusal or f"Even the smallest has a tensor of over {words.count(most, 'element')}."
        raise BadInput(f"{operator.label} has no case to try within these bounds. {cause}")
    return result


def _dtypes(operator: Operator, dtype: object) -> list[str]:
    if dtype is None:
        return list(operator.dtypes)
    if (name := dtype_name(dtype)) not in operator.dtypes:
        raise BadInput(f"{operator.label} does not take {name}. It takes {words.listed(operator.dtypes, 'or')}.")
    return [name]


def _fixed(operator: Operator, attrs: Mapping[str, Any]) -> dict[str, Any]:
    """The attributes under their declared names. A case reads them, so that a mistake gets the usual message."""
    example = next(iter(examples(operator).values()))
    read = example.replace(attrs=example.attrs | dict(attrs)).attrs
    given = {str(name).strip().lower() for name in attrs}
    return {name: value for name, value in read.items() if name.lower() in given}


class _OutOfTime(Exception):
    pass


class _Hunter:
    def __init__(self, bounds: Bounds, tries: int, seconds: int, so_far: Callable[[Hunt], object] | None) -> None:
        self._so_far = so_far
        self._bounds, self._tries, self._seconds = bounds, tries, seconds
        self._started, self._timed_out = time.monotonic(), False
        self._finds: dict[tuple[str, str], Find] = {}
        self._large = itertools.count()
        self._modes: Counter[str] = Counter()
        self._partly_checked, self._platform = 0, ""

    def run(self, candidates: Candidates) -> Hunt:
        for case in candidates:
            self._try(case)
            self._tell()
            if self._modes.total() == self._tries or self._is_late(
                _SEARCH_SHARE, f"{self._modes.total():,} cases tried"
            ):
                break
        for kind, find in sorted(self._finds.items(), key=lambda item: -item[1].count):
            if not find.is_fault:
                self._keep(kind, self._shrunk(find))
        return self._found()

    def _found(self) -> Hunt:
        finds, modes = sorted(self._finds.values(), key=lambda find: -find.count), self._modes
        faults, waste = [find for find in finds if find.is_fault], [find for find in finds if not find.is_fault]
        return Hunt(faults, waste, dict(modes), modes.total(), self._partly_checked, self._timed_out, self._platform)

    def _keep(self, kind: tuple[str, str], find: Find) -> None:
        self._finds[kind] = find
        self._tell()

    def _tell(self) -> None:
        if self._so_far:
            self._so_far(self._found())

    def _try(self, case: Case) -> None:
        deep = (
            not case.operator.sources
            and elements_of(case) > SIMULATED_ELEMENTS
            and next(self._large) % _DEEP_EVERY == 0
        )
        try:
            mode, report = _examine(case, _DEEP_ELEMENTS if deep else SIMULATED_ELEMENTS)
        except Rejected:
            return
        budget = f"On {case.chip.name}, with {words.count(case.cores, 'core')} and {case.ub_bytes:,} B of UB."
        self._platform = f"{budget} {case.what_if or ''}".strip()
        self._modes[mode or "no plan"] += 1
        self._partly_checked += bool(report.unchecked)
        # A plan that is wrong is not worth tuning, and its figures would crowd out those of sound ones.
        for finding in {finding.name: finding for finding in report.of("error") or report.of("warning")}.values():
            kind = finding.name, mode if finding.severity == "error" else ""
            if (find := self._finds.get(kind)) is None:
                self._keep(kind, find := Find(case, finding, mode, case, finding))
                if find.is_fault:
                    self._keep(kind, self._shrunk(find))
                continue
            if finding.amount > find.worst_finding.amount:
                find = replace(find, worst_case=case, worst_finding=finding)
            if not find.is_fault and max(case.sizes.values()) < max(find.case.sizes.values()):
                find = replace(find, case=case, finding=finding, mode=mode)
            self._finds[kind] = replace(find, count=find.count + 1)

    def _shrunk(self, find: Find) -> Find:
        shows_cheaply = any(found.name == find.name for found in _examine(find.case, SIMULATED_ELEMENTS)[1].findings)

        def holds(case: Case) -> bool:
            nonlocal find
            if self._is_late(1, f"Shrinking {words.spoken(find.name)}"):
                raise _OutOfTime
            with suppress(Rejected):
                mode, findings = _faults(case, shows_cheaply) if find.is_fault else _warnings(case)
                for finding in findings:
                    if finding.name == find.name and (mode == find.mode or not find.is_fault):
                        find = replace(find, case=case, finding=finding, mode=mode)
                        return True
            return False

        with suppress(_OutOfTime):
            shrink(find.case, holds, self._bounds)
            return replace(find, minimal=True, seconds=time.monotonic() - self._started)
        return find

    def _is_late(self, share: float, doing: str) -> bool:
        spent = (time.monotonic() - self._started) / self._seconds
        progress.report(doing, min(1, max(spent, _SEARCH_SHARE * self._modes.total() / self._tries)))
        self._timed_out |= spent > share
        return spent > share


def _examine(case: Case, budget: int) -> tuple[str, Report]:
    """The mode and the report. A kernel that cannot run its own plan is a finding; a refusal raises."""
    result = evaluate_quietly(case, "findings", budget)
    mode, breakdown = result.plan.mode if result.plan else "", result.breakdown
    if result.problem and not breakdown:
        raise result.problem
    return mode, result.report or Report([breakdown] if breakdown else [], {})


def _faults(case: Case, cheaply: bool) -> tuple[str, list[Finding]]:
    mode, report = _examine(case, SIMULATED_ELEMENTS if cheaply else _DEEP_ELEMENTS)
    return mode, report.of("error")


def _warnings(case: Case) -> tuple[str, list[Finding]]:
    made = plan(case)
    return made.mode, [found for found in waste_findings(made) if found.severity == "warning"]
