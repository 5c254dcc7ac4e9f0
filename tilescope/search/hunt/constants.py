"""A hunt through the values of constants. Each value costs a build, so it tries a few representative ones."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace

from tilescope.base import progress, words
from tilescope.base.errors import NoCase, Rejected
from tilescope.base.translation import phrase
from tilescope.model.case import Case
from tilescope.model.diagnostics import ExitStatus
from tilescope.search.hunt.bounds import elements_of
from tilescope.search.hunt.examining import examine
from tilescope.search.hunt.finds import Find, Hunt
from tilescope.search.hunt.hunter import SIMULATED_ELEMENTS
from tilescope.search.hunt.tally import Tally

# From the value as it is. The first shows whether a constant is a size; the nearest values come before the farthest.
_CHANGES: tuple[Callable[[int], int], ...] = (
    lambda value: value + 1,
    lambda value: value - 1,
    lambda value: value + 8,
    lambda value: value * 2,
    lambda value: value // 2,
    lambda value: 1,
    lambda value: value * 3,
    lambda value: value * 64,
)


class ConstantHunter:
    """With no `names`, it varies the constants that turn out to set the size of a tensor."""

    def __init__(self, start: Case, names: Sequence[str], most_elements: int, tries: int, seconds: int) -> None:
        settable = [
            constant.name for constant in start.operator.constants.settable if start.constant(constant.name) > 1
        ]
        self._names = list(names) or sorted(settable, key=start.constant, reverse=True)
        self._start, self._only_sizes, self._most_elements = start, not names, most_elements
        self._tries, self._seconds = tries, seconds
        self._tally, self._finds = Tally(), dict[object, Find]()
        self._tried: dict[str, list[int]] = {}
        self._timed_out = False

    def run(self, so_far: Callable[[Hunt], object] | None) -> Hunt:
        started = time.monotonic()
        for number, (name, case) in enumerate(self._cases(), 1):
            with suppress(Rejected):
                self._try(name, case)
            if so_far:
                so_far(self._found())
            spent = (time.monotonic() - started) / self._seconds
            progress.report(phrase("{number:,} cases tried", number=number), min(1, spent))
            self._timed_out = spent > 1
            if self._timed_out or number == self._tries:
                break
        if not self._tally.modes:
            raise self._tally.not_run[0] if self._tally.not_run else NoCase(f"{self._start} cannot be run.")
        return self._found()

    def _cases(self) -> Iterator[tuple[str, Case]]:
        """Each constant gets its first few values before the next gets any."""
        start, names, seen = self._start, list(self._names), set()
        yield "", start
        for changes in (_CHANGES[:3], _CHANGES[3:]):
            for name in list(names):
                for value in (change(start.constant(name)) for change in changes):
                    is_too_large = self._only_sizes and value * elements_of(
                        start
                    ) > self._most_elements * start.constant(name)
                    if value < 1 or value == start.constant(name) or (name, value) in seen or is_too_large:
                        continue
                    if not start.operator.constants[name].holds(value):
                        continue
                    seen.add((name, value))
                    case = start.replace(constants=start.constants | {name: value})
                    if self._only_sizes and name not in self._tried and case.sizes == start.sizes:
                        names.remove(name)
                        break
                    yield name, case

    def _try(self, name: str, case: Case) -> None:
        examined = examine(case, max(SIMULATED_ELEMENTS, min(elements_of(case), self._most_elements)))
        self._tally.add(case, self._start, examined)
        if name and not examined.not_run:
            self._tried.setdefault(name, []).append(case.constant(name))
        findings = [finding for finding in examined.report.findings if finding.accuses]
        findings = [one for one in findings if one.name != "program_fails"] or findings
        for kind, finding in {(one.name, one.source): one for one in findings or examined.report.of("warning")}.items():
            old, new = self._finds.get(kind), Find(case, finding, examined.mode, case, finding, minimal=True)
            worst = new if old is None or finding.amount > old.worst_finding.amount else old
            count = old.count + 1 if old else 1
            self._finds[kind] = replace(
                old or new, worst_case=worst.worst_case, worst_finding=worst.worst_finding, count=count
            )

    def _found(self) -> Hunt:
        tally, start = self._tally, self._start
        of_kind = {
            kind: [find for find in self._finds.values() if find.kind == kind]
            for kind in ("fault", "waste", "doubt", "warning")
        }
        values = [f"{name} = {', '.join(map(str, sorted(tried)))}" for name, tried in self._tried.items()]
        tried = phrase("Only constants were varied: {values}.", values="; ".join(values))
        none = phrase("Nothing was varied, since no constant sets the size of a tensor.")
        return Hunt(
            faults=of_kind["fault"],
            waste=of_kind["waste"],
            doubts=of_kind["doubt"],
            warnings=of_kind["warning"],
            modes=dict(tally.modes),
            tries=tally.modes.total(),
            partly_checked=tally.partly_checked,
            timed_out=self._timed_out,
            platform=phrase(
                "On {chip}, with {cores} and {size:,} B of UB.",
                chip=start.chip.name,
                cores=words.count(start.cores, "core"),
                size=start.ub_bytes,
            ),
            caveats=[*tally.caveats(), tried if values else none],
            tried=deepcopy(tally.tried),
            statuses=frozenset([*tally.statuses, None if values else ExitStatus.UNCHECKED]),
        )
