"""Counts a hunt's tries, and what each left unchecked."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from tilescope.base import words
from tilescope.base.errors import Lacking, Rejected, TooLarge
from tilescope.base.translation import phrase
from tilescope.model.case import Case
from tilescope.model.diagnostics import ExitStatus
from tilescope.model.finding_kinds import ADDRESS_FAULTS, VALUE_FAULTS
from tilescope.model.premises import Cause
from tilescope.model.status import sample_status
from tilescope.search.hunt.examining import Examined
from tilescope.search.hunt.tried import Tried

_MOST_REASONS = 3  # for cases that were not run
_TOLD_APART = (Cause.NO_DEFINITION, Cause.TRACED_IN_PART)


class Tally:
    def __init__(self) -> None:
        self.modes: Counter[str] = Counter()
        self.dtypes: set[str] = set()  # of the cases that the tiling took
        self.tried = Tried()
        self.partly_checked = 0
        self.silenced: set[tuple[str, str | None]] = set()  # names and lines
        self.not_run: list[Rejected] = []
        self.statuses: set[ExitStatus | None] = set()
        self._unchecked: Counter[tuple[str, Cause]] = Counter()
        self._reasons: dict[Cause, str] = {}  # the first of each cause

    def add(self, case: Case, start: Case, examined: Examined) -> None:
        self.dtypes.add(case.dtype)
        if not any(finding.accuses for finding in examined.report.findings):  # the hunt judges those itself
            self.statuses.add(sample_status(examined.not_run or examined.report))
        if examined.not_run:
            self.not_run.append(examined.not_run)
            return
        self.modes[examined.mode or "no plan"] += 1
        self.tried.add(case, start, examined.key)
        self.silenced.update((one.name, one.source) for one in examined.report.silenced if one.severity != "note")
        unchecked = examined.report.unchecked
        self.partly_checked += bool(unchecked)
        for cause in dict.fromkeys(reason.cause for reason in unchecked.values()):
            names = [name for name, reason in unchecked.items() if reason.cause is cause]
            self._unchecked["" if cause in _TOLD_APART else _in_brief(names), cause] += 1
            self._reasons.setdefault(cause, unchecked[names[0]])

    def caveats(self) -> Iterator[str]:
        if Cause.NO_DEFINITION in self._reasons:
            yield phrase("The operator has no definition, so its values were not checked.")
        if traced := self._unchecked["", Cause.TRACED_IN_PART]:
            yield phrase(
                "In {cases}, values were traced for only a few tiles.", cases=words.count(traced, "large case")
            )
        for (what, cause), count in self._unchecked.most_common():
            if cause not in _TOLD_APART:
                cases = phrase("any case") if count == self.modes.total() else words.count(count, "case")
                yield phrase(
                    "Not checked in {cases}: {what} ({reasons}).",
                    cases=cases,
                    what=what,
                    reasons=_clause(self._reasons[cause]),
                )
        first = {_kind_of(problem): problem for problem in reversed(self.not_run)}
        kinds = Counter(map(_kind_of, self.not_run))
        for kind, count in kinds.most_common(_MOST_REASONS):
            yield phrase(
                "{cases} could not be run ({brief}).",
                cases=words.count(count, "more case"),
                brief=_clause(first[kind].brief),
            )
        if others := kinds.total() - sum(count for _, count in kinds.most_common(_MOST_REASONS)):
            yield phrase("Nor could {others:,} more, for other reasons.", others=others)


def _kind_of(problem: Rejected) -> str:
    if isinstance(problem, TooLarge):
        return problem.limit
    return problem.what if isinstance(problem, Lacking) else problem.brief


def _in_brief(names: Sequence[str]) -> str:
    parts = []
    for group, word in ((ADDRESS_FAULTS, "addresses"), (VALUE_FAULTS, "values")):
        if len(set(group) & set(names)) > 1:
            parts.append(word)
            names = [name for name in names if name not in group]
    return words.listed([*parts, *map(words.spoken, names)])


def _clause(sentence: str) -> str:
    is_plain = re.match(r"(The|This|What|Only|There|It)\b", sentence)
    return (sentence[0].lower() + sentence[1:] if is_plain else sentence).rstrip(".")
