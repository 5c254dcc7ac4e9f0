"""Tries a hunt's cases within its time, keeps each kind of finding, and shrinks it."""

import itertools
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

from tilescope.base import progress, words
from tilescope.base.errors import Rejected, TooLarge
from tilescope.base.translation import phrase
from tilescope.checks import Finding
from tilescope.cost.waste import waste_findings
from tilescope.host.planning import plan
from tilescope.model.case import Case
from tilescope.model.registry import is_compiled
from tilescope.search.hunt.bounds import elements_of
from tilescope.search.hunt.candidates import WIDTHS, Candidates
from tilescope.search.hunt.examining import examine, is_run
from tilescope.search.hunt.finds import Find, Hunt
from tilescope.search.hunt.shrinking import shrink
from tilescope.search.hunt.starts import Start
from tilescope.search.hunt.tally import Tally

FindKey = tuple[str, str]  # a finding's name, and the mode or the line of an error
SIMULATED_ELEMENTS = 2**16  # a larger simulation would cost as much as many tries
# With no `sources` declared, only a simulation shows a misplaced element, so some larger cases get one too.
_DEEP_ELEMENTS, _DEEP_EVERY = 2**21, 4
_SEARCH_SHARE, _SEARCH_SHARE_WITH_FAULTS = 0.8, 0.6  # of the time; the rest is kept for shrinking
_OF_THE_WHOLE_LAUNCH = ("unwritten_output", "ub_overflow")  # their line is only a neighbour, and moves with the size
_MANY_EVENTS, _MANY_IN_PYTHON = 2**16, 2**13
_MOST_NOT_RUN = 12  # before any case has run


class _OutOfTime(Exception):
    pass


class Hunter:
    def __init__(self, candidates: Candidates, tries: int, seconds: int, tell: Callable[[Hunt], object] | None) -> None:
        self._candidates, self._tries, self._seconds, self._so_far = candidates, tries, seconds, tell
        self._is_run = is_run(candidates.starts[0].case.operator)
        self._started, self._timed_out = time.monotonic(), False
        self._finds: dict[FindKey, Find] = {}
        self._origins: dict[FindKey, Start] = {}
        self._examine = lru_cache(maxsize=256)(examine)  # faults that come together are shrunk through the same cases
        self._large = itertools.count()
        self._tally, self._platform = Tally(), ""

    def run(self) -> Hunt:
        tally = self._tally
        for number, (case, start) in enumerate(self._candidates, 1):
            self._try(case, start)
            self._tell()
            if number == 1 and self._is_run:
                self._started = time.monotonic()  # the first run may have had to build the runtime
            if not tally.modes and len(tally.not_run) == _MOST_NOT_RUN:
                break
            waiting = any(find.finding.severity == "error" and not find.minimal for find in self._finds.values())
            share = _SEARCH_SHARE_WITH_FAULTS if waiting else _SEARCH_SHARE
            if tally.modes.total() + len(tally.not_run) == self._tries or self._is_late(
                share, phrase("{number:,} cases tried", number=number)
            ):
                break
        if tally.not_run and not tally.modes:
            raise tally.not_run[0]
        for kind, find in sorted(self._finds.items(), key=lambda item: (not item[1].is_fault, -item[1].count)):
            if not find.minimal and find.kind in ("fault", "waste"):
                self._shrink(kind)
        return self._found()

    def _found(self) -> Hunt:
        finds, tally = sorted(self._finds.values(), key=lambda find: -find.count), self._tally
        kinds = ("fault", "waste", "doubt", "warning")
        faults, waste, doubts, warnings = ([find for find in finds if find.kind == kind] for kind in kinds)
        counts = dict(tally.modes), tally.modes.total(), tally.partly_checked
        caveats = [*tally.caveats(), *self._untried()]
        found = Hunt(faults, waste, *counts, self._timed_out, self._platform, doubts, caveats, warnings, tally.largest)
        return replace(found, statuses=frozenset(tally.statuses))

    def _untried(self) -> Iterator[str]:
        starts, bounds = self._candidates.starts, self._candidates.starts[0].bounds
        if any(start.is_doubtful for start in starts):
            yield phrase("The first case is a guess that may be illegal: give a sound one to start from.")
        if not any(start.free for start in starts):
            yield phrase("No size was varied, since the first case does not show how the shapes relate.")
        elif bounds.usual_elements < WIDTHS[0] < bounds.max_elements and self._tally.largest <= WIDTHS[0]:
            yield phrase("No case of over 2^31 elements was run.")
        if untried := [dtype for dtype in bounds.dtypes if dtype not in self._tally.dtypes]:
            yield phrase("No case in {dtypes} was tried.", dtypes=words.listed(untried, "or"))
        for dtype in filter(self._candidates.refused.get, untried):
            drawn = words.count(self._candidates.refused[dtype], "case")
            yield phrase("The tiling refused {cases} in {dtype}.", cases=drawn, dtype=dtype)

    def _tell(self) -> None:
        if self._so_far:
            self._so_far(self._found())

    def _try(self, case: Case, start: Start) -> None:
        elements = elements_of(case)
        deep = not case.operator.sources and elements > SIMULATED_ELEMENTS and next(self._large) % _DEEP_EVERY == 0
        try:
            examined = self._examine(case, _DEEP_ELEMENTS if deep else SIMULATED_ELEMENTS)
        except Rejected:
            return
        self._tally.add(case, examined)
        many = _MANY_EVENTS if is_compiled(case.op) else _MANY_IN_PYTHON
        if self._is_run and (examined.events > many or isinstance(examined.not_run, TooLarge)):
            self._candidates.stay_under(elements)
        budget = phrase(
            "On {chip}, with {cores} and {size:,} B of UB.",
            chip=case.chip.name,
            cores=words.count(case.cores, "core"),
            size=case.ub_bytes,
        )
        self._platform = words.sentences(budget, case.what_if)
        # A plan that is wrong is not worth tuning, and its figures would crowd out those of sound ones.
        # Nor is one that is slow because an attribute was made up.
        findings = [finding for finding in examined.report.findings if finding.accuses]
        if not findings and not start.made_up_attrs(case, self._candidates.starts):
            findings = examined.report.of("warning")
        for kind, finding in {self._kind(finding, examined.mode): finding for finding in findings}.items():
            self._note(kind, self._placed(Find(case, finding, examined.mode, case, finding), start), start)

    def _kind(self, finding: Finding, mode: str) -> FindKey:
        """A C++ operator has a mode for each dtype, and its lines tell its faults apart better."""
        if not finding.accuses:
            return finding.name, ""
        if self._is_run and finding.name in _OF_THE_WHOLE_LAUNCH:
            return finding.name, "any line"
        return finding.name, (finding.source if self._is_run and finding.source else mode or "no plan")

    def _placed(self, find: Find, start: Start) -> Find:
        if not find.finding.accuses:
            return find
        rests_on = tuple(start.made_up_in(find.case, find.finding, self._candidates.starts))
        return replace(find, rests_on=rests_on, is_doubt=start.is_doubtful)

    def _note(self, kind: FindKey, new: Find, start: Start) -> None:
        """Loop nests are cheap to shrink at once. A kernel that is run waits for the smallest case that comes."""
        old = self._finds.get(kind)
        is_shrunk_at_once = new.is_fault and not self._is_run
        is_better = old is None or new.is_assumed < old.is_assumed
        if old and not is_shrunk_at_once and new.is_assumed == old.is_assumed:
            is_better = elements_of(new.case) < elements_of(old.case)
        find = new if is_better or old is None else old
        if old:
            worst = new if new.finding.amount > old.worst_finding.amount else old
            find = replace(find, worst_case=worst.worst_case, worst_finding=worst.worst_finding, count=old.count + 1)
        self._finds[kind] = find
        if is_better:
            self._origins[kind] = start
            if is_shrunk_at_once:
                self._tell()
                self._shrink(kind)

    def _shrink(self, kind: FindKey) -> None:
        first, start = self._finds[kind], self._origins[kind]
        budget = SIMULATED_ELEMENTS

        def holds(case: Case) -> bool:
            if self._is_late(1, f"Shrinking {words.spoken(first.name)}"):
                raise _OutOfTime
            with suppress(Rejected):
                mode, findings = self._findings(case, first.is_fault, budget)
                for finding in (finding for finding in findings if self._kind(finding, mode) == kind):
                    find = self._placed(replace(first, case=case, finding=finding, mode=mode), start)
                    if find.is_assumed <= self._finds[kind].is_assumed:
                        self._finds[kind] = find
                        return True
            return False

        with suppress(_OutOfTime):
            if first.is_fault and not holds(first.case):
                budget = _DEEP_ELEMENTS
            shrink(first.case, holds, start)
            self._finds[kind] = replace(self._finds[kind], minimal=True, seconds=time.monotonic() - self._started)
        self._tell()

    def _findings(self, case: Case, errors: bool, budget: int) -> tuple[str, list[Finding]]:
        if errors or self._is_run:
            examined = self._examine(case, budget)
            return examined.mode, examined.report.of("error" if errors else "warning")
        made = plan(case)
        return made.mode, [found for found in waste_findings(made) if found.severity == "warning"]

    def _is_late(self, share: float, doing: str) -> bool:
        spent = (time.monotonic() - self._started) / self._seconds
        progress.report(doing, min(1, max(spent, _SEARCH_SHARE * self._tally.modes.total() / self._tries)))
        self._timed_out |= spent > share
        return spent > share
