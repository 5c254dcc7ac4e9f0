"""What a hunt has found, and what it could not check."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from tilescope.base import words
from tilescope.base.translation import phrase
from tilescope.checks import Finding
from tilescope.formats.links import link
from tilescope.formats.records import case_keys
from tilescope.model.case import Case
from tilescope.model.diagnostics import ExitStatus
from tilescope.model.status import exit_status
from tilescope.search.hunt.bounds import elements_of, is_huge
from tilescope.search.hunt.tried import Tried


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
    also: tuple[Finding, ...] = ()  # of a size limit: the faults that only still larger cases have

    @property
    def name(self) -> str:
        return self.finding.name

    @property
    def is_fault(self) -> bool:
        return self.finding.severity == "error"

    @property
    def is_size_limit(self) -> bool:
        return self.is_fault and is_huge(self.case)

    @property
    def kind(self) -> str:
        if self.finding.accuses:
            return "fault" if self.is_fault else "doubt"
        return "waste" if self.finding.kind.topic == "waste" else "warning"

    @property
    def is_assumed(self) -> bool:
        return bool(self.finding.assumptions)

    @property
    def message(self) -> str:
        return words.sentences(self.finding.message, self.about_limit)

    @property
    def about_limit(self) -> str:
        if not self.is_size_limit:
            return ""
        limit = phrase(
            "This is a size limit, met at {number:,} elements: keep sizes and offsets in 64 bits, not 32 bits, "
            "or make the tiling refuse such a case.",
            number=elements_of(self.case),
        )
        others = dict.fromkeys(f"{one.name} ({one.source})" if one.source else one.name for one in self.also)
        also = phrase("Huge cases also have {faults}.", faults=words.listed(others)) if others else ""
        return words.sentences(limit, also)

    def to_dict(self) -> dict[str, Any]:
        worst = case_keys(self.worst_case) | {"finding": self.worst_finding.to_dict()}
        return {
            "id": self.name,
            **case_keys(self.case),
            "kind": self.kind,
            "mode": self.mode,
            "finding": self.finding.to_dict() | {"message": self.message},
            "made_up": self.is_assumed,
            "size_limit": self.is_size_limit,
            "minimal": self.minimal,
            "count": self.count,
            "link": link(self.case),
            "worst": worst | {"link": link(self.worst_case)},
        }


@dataclass(frozen=True)
class Hunt:
    faults: list[Find]  # one for each name and mode, or name and line; a size limit comes last
    waste: list[Find]  # one for each name, the commonest first
    modes: dict[str, int]  # how many tries each took
    tries: int
    partly_checked: int  # tries in which some fault could not be ruled out
    timed_out: bool
    platform: str  # the chip and budget, in a sentence
    doubts: Sequence[Find] = ()
    caveats: Sequence[str] = ()  # what was not checked, in sentences
    warnings: Sequence[Find] = ()  # about what may be wrong, where waste is only slow
    tried: Tried = field(default_factory=Tried)
    silenced: int = 0  # kinds of finding, by name and line
    statuses: frozenset[ExitStatus | None] = frozenset()  # of the tries that led to no fault or doubt

    @property
    def largest(self) -> int:
        """Elements in a tensor of any case that was run."""
        return self.tried.largest

    @property
    def status(self) -> ExitStatus:
        worst = ExitStatus.FAILED if self.faults else ExitStatus.UNCHECKED if self.doubts else None
        return exit_status([worst, *self.statuses])

    @property
    def finds(self) -> list[Find]:
        return [*self.faults, *self.doubts, *self.warnings, *self.waste]

    @property
    def summary(self) -> str:
        found = [phrase("{kinds} of fault", kinds=words.count(len(self.faults), "kind"))]
        if not self.faults:
            found = [phrase("no sure fault") if self.doubts else phrase("no fault")]
        found += [words.count(len(self.doubts), "doubt")] if self.doubts else []
        found += [words.count(len(self.warnings), "warning")] if self.warnings else []
        waste = (
            phrase("{kinds} of waste", kinds=words.count(len(self.waste), "kind")) if self.waste else phrase("no waste")
        )
        tried = {"cases": words.count(self.tries, "case"), "modes": words.count(len(self.modes), "mode")}
        text = phrase("{cases} in {modes}: {faults}, and {waste}.", **tried, faults=words.joined(found), waste=waste)
        silenced = self.silenced and phrase("{findings} silenced.", findings=words.count(self.silenced, "finding"))
        return words.sentences(text, silenced or "", *self.limits)

    @property
    def limits(self) -> Iterator[str]:
        yield from self.caveats
        if self.timed_out:
            yield phrase("The time ran out.")

    def rows(self) -> list[dict[str, Any]]:
        return [
            {
                "kind": find.kind,
                "finding": find.name,
                "mode": find.mode,
                "smallest case": str(find.case),
                "what happens": find.message,
                "minimal": find.minimal,
                "cases": find.count,
                "worst case": str(find.worst_case),
                "at worst": find.worst_finding.message,
                "link": link(find.case),
                "line": find.finding.source,
            }
            for find in self.finds
        ]
