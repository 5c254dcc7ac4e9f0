"""Tries a hunt's cases within its time, keeps each kind of finding, and shrinks it."""

import itertools
import time
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from copy import deepcopy
from dataclasses import replace
from functools import lru_cache, partial

from tilescope.base import progress, reach, words
from tilescope.base.errors import Rejected, TooLarge
from tilescope.base.translation import phrase
from tilescope.checks import Finding
from tilescope.cost.waste import waste_findings
from tilescope.host.planning import plan
from tilescope.model.case import Case
from tilescope.model.diagnostics import ExitStatus
from tilescope.model.registry import is_compiled
from tilescope.search.hunt import forms
from tilescope.search.hunt.bounds import elements_of, is_huge
from tilescope.search.hunt.candidates import WIDTHS, Candidates, Draw
from tilescope.search.hunt.examining import Examined, examine
from tilescope.search.hunt.finds import Find, Hunt
from tilescope.search.hunt.shrinking import shrink
from tilescope.search.hunt.starts import Start
from tilescope.search.hunt.tally import Tally
from tilescope.search.hunt.working_ahead import Work, one_by_one, working_ahead

FindKey = tuple[str, str]  # a finding's name, and the mode or the line of an error
SIMULATED_ELEMENTS = 2**16  # a larger simulation would cost as much as many tries
# With no `sources` declared, only a simulation shows a misplaced element, so some larger cases get one too.
_DEEP_ELEMENTS, _DEEP_EVERY = 2**21, 4
_SEARCH_SHARE, _SEARCH_SHARE_WITH_FAULTS = 0.8, 0.6  # of the time; the rest is kept for shrinking
_OF_THE_WHOLE_LAUNCH = ("unwritten_output", "ub_overflow")  # their line is only a neighbour, and moves with the size
_MANY_EVENTS, _MANY_IN_PYTHON = 2**16, 2**13
_MOST_REFUSALS = 2
_MOST_NOT_RUN = 12  # before any case has run


class _OutOfTime(Exception):
    pass


class Hunter:
    def __init__(self, candidates: Candidates, tries: int, seconds: int, tell: Callable[[Hunt], object] | None) -> None:
        self._candidates, self._tries, self._seconds, self._so_far = candidates, tries, seconds, tell
        self._is_recorded = candidates.starts[0].case.operator.is_recorded
        self._started, self._timed_out = time.monotonic(), False
        self._finds: dict[FindKey, Find] = {}
        self._origins: dict[FindKey, Start] = {}
        self._examine = lru_cache(maxsize=256)(examine)  # faults that come together are shrunk through the same cases
        self._large = itertools.count()
        self._tally, self._platform = Tally(), ""
        self._built: set[object] = set()
        self._building_seconds = 0.0

    def run(self) -> Hunt:
        with reach.noted_in(reached := reach.Reach()):
            self._search()
            for kind, find in sorted(self._finds.items(), key=lambda item: _urgency(item[1])):
                if not find.minimal and find.kind != "warning":
                    self._shrink(kind)
        self._tally.tried.unreached = reached.unreached()
        return self._found()

    def _search(self) -> None:
        tally, is_over = self._tally, False

        def wanted() -> int:
            return 0 if is_over else self._tries - tally.modes.total() - len(tally.not_run)

        in_order = working_ahead if is_compiled(self._candidates.starts[0].case.op) else one_by_one
        with closing(in_order(self._examinations(), wanted)) as tries:
            for number, ((case, start), examination) in enumerate(tries, 1):
                self._try(case, start, examination)
                self._tell()
                is_over |= not tally.modes and len(tally.not_run) == _MOST_NOT_RUN
                waiting = any(find.finding.severity == "error" and not find.minimal for find in self._finds.values())
                share = _SEARCH_SHARE_WITH_FAULTS if waiting else _SEARCH_SHARE
                is_over = not wanted() or self._is_late(share, phrase("{number:,} cases tried", number=number))
        if tally.not_run and not tally.modes:
            raise tally.not_run[0]

    def _found(self) -> Hunt:
        finds, tally = sorted(self._finds.values(), key=lambda find: -find.count), self._tally
        kinds = ("fault", "waste", "doubt", "warning")
        faults, waste, doubts, warnings = ([find for find in finds if find.kind == kind] for kind in kinds)
        left_out = list(self._left_out())
        return Hunt(
            faults=_with_one_size_limit(faults),
            waste=waste,
            modes=dict(tally.modes),
            tries=tally.modes.total(),
            partly_checked=tally.partly_checked,
            timed_out=self._timed_out,
            platform=self._platform,
            doubts=doubts,
            caveats=[*tally.caveats(), *self._not_sampled(), *left_out],
            warnings=warnings,
            tried=deepcopy(tally.tried),
            silenced=len(tally.silenced),
            statuses=frozenset([*tally.statuses, ExitStatus.UNCHECKED if left_out else None]),
        )

    def _not_sampled(self) -> Iterator[str]:
        """What a hunt may leave out, and still have done what was asked."""
        first, tried = self._candidates.starts[0], self._tally.tried
        operator, bounds = first.case.operator, first.bounds
        if first.case.assumed and not operator.definition:
            yield phrase("The first case is a guess that may be illegal: give a sound one to start from.")
        if (
            is_compiled(operator.name)
            and not (tried.broadcasts or operator.admit)
            and forms.equal_operands(first.case)[1:]
        ):
            yield phrase("No broadcast was tried: give a definition, or such a case to start from.")
        is_broadcast = any(find.is_fault and forms.pattern_of(find.case) for find in self._finds.values())
        if is_broadcast and operator.admit and not forms.pattern_of(first.case):
            yield phrase("If the operator need not broadcast, let the definition or the tiling refuse such cases.")
        width = next((width for width in WIDTHS if tried.largest <= width), 0)
        if bounds.usual_elements < width < bounds.max_elements:
            yield phrase("No case of over 2^{bits} elements was run.", bits=width.bit_length() - 1)

    def _left_out(self) -> Iterator[str]:
        """What makes finding nothing no pass."""
        starts, bounds = self._candidates.starts, self._candidates.starts[0].bounds
        if not (any(start.free for start in starts) or (bounds.attrs and starts[0].is_declared)):
            yield phrase("No size was varied, since the first case does not show how the shapes relate.")
        if untried := [dtype for dtype in bounds.dtypes if dtype not in self._tally.dtypes]:
            yield phrase("No case in {dtypes} was tried.", dtypes=words.listed(untried, "or"))
        refusals = {
            dtype: self._candidates.refused[dtype].brief for dtype in untried if dtype in self._candidates.refused
        }
        for why, dtype in list({why: dtype for dtype, why in reversed(refusals.items())}.items())[-_MOST_REFUSALS:]:
            yield phrase("In {dtype}: {why}", dtype=dtype, why=why)

    def _tell(self) -> None:
        if self._so_far:
            self._so_far(self._found())

    def _examinations(self) -> Iterator[Work[Draw, Examined]]:
        for drawn, start in self._candidates:
            case = start.marked(drawn, self._candidates.starts)
            is_large = not case.operator.sources and elements_of(case) > SIMULATED_ELEMENTS
            deep = is_large and next(self._large) % _DEEP_EVERY == 0
            yield (case, start), partial(self._examine, case, _DEEP_ELEMENTS if deep else SIMULATED_ELEMENTS)

    def _try(self, case: Case, start: Start, examination: Callable[[], Examined]) -> None:
        began = time.monotonic() if self._is_recorded else 0
        try:
            examined = examination()
        except Rejected:
            return
        self._tally.add(case, start.case, examined)
        if is_compiled(case.op) and (build := (case.dtype, repr(case.dtypes), examined.key)) not in self._built:
            self._excuse_build(build, time.monotonic() - began)
        many = _MANY_EVENTS if is_compiled(case.op) else _MANY_IN_PYTHON
        if self._is_recorded and (examined.events > many or isinstance(examined.not_run, TooLarge)):
            self._candidates.stay_under(elements_of(case))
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
        kinds = {self._kind(finding, examined.mode): finding for finding in findings}
        for kind, (marked, finding) in zip(kinds, start.shapes.doubted(case, list(kinds.values())), strict=True):
            self._note(kind, Find(marked, finding, examined.mode, marked, finding), start)

    def _kind(self, finding: Finding, mode: str) -> FindKey:
        """A C++ operator has a mode for each dtype, and its lines tell its faults apart better."""
        if not finding.accuses:
            return finding.name, ""
        if self._is_recorded and finding.name in _OF_THE_WHOLE_LAUNCH:
            return finding.name, "any line"
        return finding.name, (finding.source if self._is_recorded and finding.source else mode or "no plan")

    def _excuse_build(self, build: object, seconds: float) -> None:
        """Compiling does not count against the hunt's time: the first build at all, and others for as long again."""
        excused = min(seconds, self._seconds - self._building_seconds) if self._built else seconds
        self._building_seconds += excused if self._built else 0
        self._started += excused
        self._built.add(build)

    def _note(self, kind: FindKey, new: Find, start: Start) -> None:
        """Loop nests are cheap to shrink at once. A kernel that is run waits for the smallest case that comes."""
        old = self._finds.get(kind)
        is_shrunk_at_once = new.is_fault and not self._is_recorded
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

        def holds(smaller: Case) -> bool:
            if self._is_late(1, f"Shrinking {words.spoken(first.name)}"):
                raise _OutOfTime
            with suppress(Rejected):
                case = start.marked(smaller, self._candidates.starts)
                mode, findings = self._findings(case, first.finding.accuses, budget)
                for marked, finding in start.shapes.doubted(case, findings):
                    find = replace(first, case=marked, finding=finding, mode=mode)
                    if self._kind(finding, mode) == kind and find.is_assumed <= self._finds[kind].is_assumed:
                        self._finds[kind] = find
                        return True
            return False

        with suppress(_OutOfTime):
            if first.finding.accuses and not holds(first.case):
                budget = _DEEP_ELEMENTS
            shrink(first.case, holds, start)
            self._finds[kind] = replace(self._finds[kind], minimal=True, seconds=time.monotonic() - self._started)
        self._tell()

    def _findings(self, case: Case, errors: bool, budget: int) -> tuple[str, list[Finding]]:
        if errors or self._is_recorded:
            examined = self._examine(case, budget)
            return examined.mode, [
                one for one in examined.report.findings if (one.accuses if errors else one.severity == "warning")
            ]
        made = plan(case)
        return made.mode, [found for found in waste_findings(made) if found.severity == "warning"]

    def _is_late(self, share: float, doing: str) -> bool:
        spent = (time.monotonic() - self._started) / self._seconds
        progress.report(doing, min(1, max(spent, _SEARCH_SHARE * self._tally.modes.total() / self._tries)))
        self._timed_out |= spent > share
        return spent > share


def _urgency(find: Find) -> tuple[int, bool, int]:
    return ("fault", "doubt", "waste", "warning").index(find.kind), is_huge(find.case), -find.count


def _with_one_size_limit(faults: list[Find]) -> list[Find]:
    """One number that is too narrow causes many faults. They are told as one, by the smallest case, and last."""
    huge = [find for find in faults if find.is_size_limit]
    huge.sort(key=lambda find: (elements_of(find.case), find.name != "integer_overflow"))
    limit = [replace(first, also=tuple(find.finding for find in huge[1:])) for first in huge[:1]]
    return [find for find in faults if not find.is_size_limit] + limit
