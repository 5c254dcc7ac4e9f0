"""Counts a hunt's tries, and what each left unchecked."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from tilescope.base import words
from tilescope.base.errors import Rejected
from tilescope.model.case import Case
from tilescope.model.diagnostics import ADDRESS_FAULTS, VALUE_FAULTS
from tilescope.search.hunt.bounds import elements_of
from tilescope.search.hunt.examining import Examined

_MOST_REASONS = 3  # for cases that were not run


class Tally:
    def __init__(self) -> None:
        self.modes: Counter[str] = Counter()
        self.dtypes: set[str] = set()  # of the cases that the tiling took
        self.partly_checked = self.largest = 0
        self._has_definition = True
        self._partly_traced = 0
        self.not_run: list[Rejected] = []
        self._unchecked: Counter[tuple[str, str]] = Counter()
        self._reasons: dict[str, str] = {}  # the first of those that differ only in their numbers

    def add(self, case: Case, examined: Examined) -> None:
        self.dtypes.add(case.dtype)
        if examined.not_run:
            self.not_run.append(examined.not_run)
            return
        self.modes[examined.mode or "no plan"] += 1
        self.largest = max(self.largest, elements_of(case))
        unchecked = examined.report.unchecked
        self.partly_checked += bool(unchecked)
        if case.operator.definition is None:
            self._has_definition = False
            unchecked = {name: why for name, why in unchecked.items() if name != "wrong_output"}
        reasons = [reason for reason in unchecked.values() if not reason.endswith("tiles were traced.")]
        self._partly_traced += len(reasons) < len(unchecked)
        for reason in dict.fromkeys(reasons):
            names = [name for name, why in unchecked.items() if why == reason]
            self._unchecked[_in_brief(names), self._kind_of(reason)] += 1

    def _kind_of(self, reason: str) -> str:
        kind = re.sub(r"^\w+ has (?=\d)|\d[\d,]*", "", reason)
        self._reasons.setdefault(kind, reason)
        return kind

    def caveats(self) -> Iterator[str]:
        if not self._has_definition:
            yield "The operator has no definition, so its values were not checked."
        if self._partly_traced:
            yield f"In {words.count(self._partly_traced, 'large case')}, values were traced for only a few tiles."
        for (what, kind), count in self._unchecked.most_common():
            cases = "any case" if count == self.modes.total() else words.count(count, "case")
            yield f"Not checked in {cases}: {what} ({_clause(self._reasons[kind])})."
        kinds = Counter(self._kind_of(first_error(problem)) for problem in self.not_run)
        for kind, count in kinds.most_common(_MOST_REASONS):
            yield f"{words.count(count, 'more case')} could not be run ({_clause(self._reasons[kind])})."
        if others := kinds.total() - sum(count for _, count in kinds.most_common(_MOST_REASONS)):
            yield f"Nor could {others:,} more, for other reasons."


def first_error(problem: Rejected) -> str:
    """One line of what may be a page of a compiler's output."""
    head, *lines = str(problem).split("\n")
    if "lacks" in head:
        return head.partition(" If CANN")[0]
    return " ".join([head, *[line for line in lines if "error: " in line][:1]])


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
