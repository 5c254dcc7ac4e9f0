"""What a hunt has tried, so that finding nothing can be given its due weight."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from tilescope.base import words
from tilescope.base.reach import LineRange
from tilescope.base.translation import phrase
from tilescope.model.case import Case
from tilescope.search.hunt import forms
from tilescope.search.hunt.bounds import elements_of

_MOST_SHOWN = 12


@dataclass
class Tried:
    """Each counter has the cases that were run."""

    dtypes: Counter[str] = field(default_factory=Counter)
    keys: Counter[int] = field(default_factory=Counter)
    ranks: Counter[int] = field(default_factory=Counter)  # of the first tensor
    broadcasts: Counter[str] = field(default_factory=Counter)  # such as w=[1,n]
    smallest: int = 0  # elements in a case's largest tensor
    largest: int = 0
    has_operands: bool = False  # several, of which one could be broadcast
    unreached: Sequence[LineRange] | None = None  # the kernel's lines; None if they were not followed

    def add(self, case: Case, start: Case, key: int | None) -> None:
        """`start` tells a broadcast from axes that are 1, or equal, by chance."""
        self.dtypes[case.dtype] += 1
        self.keys.update([] if key is None else [key])
        self.ranks.update(map(len, [*case.inputs.values()][:1]))
        self.broadcasts.update(filter(None, [forms.pattern_of(case) and forms.pattern_of(start)]))
        self.has_operands |= len(forms.operands(case)) > 1
        elements = elements_of(case)
        self.smallest, self.largest = min(self.smallest or elements, elements), max(self.largest, elements)

    def rows(self) -> Iterator[tuple[str, str]]:
        """A heading and what was tried, with the number of cases in brackets."""
        yield phrase("dtypes"), _counted(self.dtypes)
        yield phrase("tiling keys"), _counted(dict(sorted(self.keys.items())))
        if self.ranks:
            yield phrase("ranks"), _counted(dict(sorted(self.ranks.items())))
        if self.has_operands:
            yield phrase("broadcasts"), _counted(self.broadcasts)
        yield phrase("elements"), phrase("{least:,} to {most:,}", least=self.smallest, most=self.largest)
        if self.unreached is not None:
            yield phrase("lines not reached"), _lines(self.unreached)

    def to_dict(self) -> dict[str, Any]:
        counted: dict[str, Counter[Any]] = {
            "dtypes": self.dtypes,
            "tiling_keys": self.keys,
            "ranks": self.ranks,
            "broadcasts": self.broadcasts,
        }
        return {name: {str(what): n for what, n in counts.items()} for name, counts in counted.items()} | {
            "elements": [self.smallest, self.largest],
            "unreached": None if self.unreached is None else [*map(str, self.unreached)],
        }


def _counted(counts: Mapping[Any, int]) -> str:
    items = [f"{what} ({count:,})" for what, count in counts.items()]
    more = [phrase("and {number:,} more", number=len(items) - _MOST_SHOWN)] if len(items) > _MOST_SHOWN else []
    return words.joined([*items[:_MOST_SHOWN], *more]) or phrase("none")


def _lines(spans: Sequence[LineRange]) -> str:
    by_file: dict[str, list[str]] = {}
    for span in spans:
        by_file.setdefault(span.file, []).append(str(span).rpartition(":")[2])
    return "; ".join(f"{file}:{', '.join(lines)}" for file, lines in by_file.items()) or phrase("none")
