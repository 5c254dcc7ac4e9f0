"""What the checks report."""

from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import Any, Self

import numpy as np

from tilescope.base import words
from tilescope.base.arithmetic import Array
from tilescope.base.translation import phrase
from tilescope.model.finding_kinds import FAULTS, KINDS, VALUE_FAULTS, FindingKind, Severity
from tilescope.model.premises import Origin, Premise, Reason

MOST_MARKS = 2**18


class ExitStatus(IntEnum):
    PASSED = 0  # what was asked was checked, and has no error
    FAILED = 1  # an error, or a rejected case
    UNUSABLE = 2  # the call is wrong, a file cannot be read, or the user's code does not build
    UNCHECKED = 3  # no error, but what was asked was not checked


@dataclass(frozen=True)
class Finding:
    """`core`, `tile`, `tensor` and the flat range from `start` up to `stop` say where it first happens."""

    name: str
    severity: Severity
    message: str
    advice: str
    amount: int
    unit: str
    core: int | None = None  # the block's index, which is also its core's unless blocks take turns
    tile: int | None = None
    tensor: str | None = None
    start: int | None = None
    stop: int | None = None
    # Rows of [start, stop) in the flat tensor `marked`, for the pictures.
    marks: Array = field(default_factory=lambda: np.empty((0, 2), np.int64), repr=False, compare=False)
    source: str | None = None  # "path:line", from the operator's folder
    marked: str | None = field(default=None, repr=False, compare=False)
    takes_turns: bool = field(default=False, repr=False, compare=False)  # the launch has more blocks than cores
    core_name: str = field(default="", repr=False, compare=False)  # in a launch with Cube cores
    premises: tuple[Premise, ...] = field(default=(), repr=False, compare=False)
    callers: list[str] = field(default_factory=list, hash=False)  # the calls that led to `source`, innermost first

    @classmethod
    def of(cls, name: str, message: str, amount: int, unit: str, **rest: Any) -> Self:
        """With the severity and the advice that the table has for it, unless others are given."""
        usual: dict[str, Any] = {"severity": KINDS[name].severity, "advice": KINDS[name].advice}
        return cls(name, message=message, amount=amount, unit=unit, **usual | rest)

    @property
    def kind(self) -> FindingKind:
        return KINDS[self.name]

    @property
    def accuses(self) -> bool:
        """It is an error, or would be if an assumption held."""
        return self.severity in ("error", "doubt")

    @property
    def assumptions(self) -> list[Premise]:
        return [premise for premise in self.premises if premise.origin is Origin.ASSUMED]

    def resting_on(self, premise: Premise) -> Self:
        """An error that needs an assumption is a doubt, and asks the question that would settle it."""
        if premise.origin is not Origin.ASSUMED and premise.question:
            return replace(
                self, advice=words.sentences(self.advice, premise.question), premises=(*self.premises, premise)
            )
        if premise.origin is not Origin.ASSUMED or not self.accuses or self.assumptions:
            return replace(self, premises=(*self.premises, premise))
        message = f"{self.message} {premise.question}"
        return replace(self, severity="doubt", message=message, premises=(*self.premises, premise))

    @property
    def where(self) -> str:
        unit = phrase("block") if self.takes_turns else phrase("core")
        numbers = {unit: None if self.core_name else self.core, phrase("tile"): self.tile}
        parts = [
            phrase("{unit} {number:,}", unit=unit, number=number)
            for unit, number in numbers.items()
            if number is not None
        ]
        parts[:0] = [self.core_name] if self.core_name else []
        if self.start is not None and self.stop is not None:
            parts.append(phrase("{tensor} {span}", tensor=self.tensor, span=words.span(self.start, self.stop)))
        called = [phrase("called from {caller}", caller=caller) for caller in self.callers[:1]]
        called += [phrase("from {caller}", caller=caller) for caller in self.callers[1:]]
        return words.joined([*parts, self.source, *called] if self.source else parts)

    def to_dict(self) -> dict[str, Any]:
        inner = ("marks", "marked", "takes_turns", "premises")
        return {name: value for name, value in vars(self).items() if name not in inner}


@dataclass(frozen=True)
class Report:
    findings: list[Finding]  # the worst first
    unchecked: dict[str, Reason]  # the faults that could not be ruled out
    silenced: list[Finding] = field(default_factory=list)  # by a comment, or by --ignore

    @property
    def faults(self) -> list[str]:
        return sorted({finding.name for finding in self.of("error") if finding.name in FAULTS})

    def of(self, severity: Severity) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == severity]

    @property
    def status(self) -> ExitStatus:
        if self.of("error"):
            return ExitStatus.FAILED
        is_checked = not self.of("doubt") and all(reason.cause.is_usual for reason in self.unchecked.values())
        return ExitStatus.PASSED if is_checked else ExitStatus.UNCHECKED

    @property
    def verdict(self) -> str:
        """A few words that never claim more than was checked."""
        if not self.silenced:
            return self._verdict
        return phrase(
            "{verdict} ({findings} silenced)",
            verdict=self._verdict,
            findings=words.count(len(self.silenced), "finding"),
        )

    @property
    def _verdict(self) -> str:
        if errors := self.of("error"):
            return words.listed(dict.fromkeys(words.spoken(error.name) for error in errors))
        if doubts := self.of("doubt"):
            return phrase(
                "in doubt: {names}", names=words.listed(dict.fromkeys(words.spoken(doubt.name) for doubt in doubts))
            )
        if not self.unchecked:
            return phrase("no faults")
        if self.unchecked.keys() <= {*VALUE_FAULTS, "buffer_overrun"}:
            return phrase("addresses correct, values not checked")
        return phrase("not fully checked")
