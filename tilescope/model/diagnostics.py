"""What the checks report."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from tilescope.base import words
from tilescope.base.arithmetic import Array

Severity = Literal["error", "warning", "note"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "note")
ADDRESS_FAULTS = ("buffer_overrun", "read_out_of_bounds", "write_out_of_bounds", "unwritten_output", "write_overlap")
VALUE_FAULTS = ("uninitialised_read", "wrong_output")
FAULTS = ("ub_overflow", *ADDRESS_FAULTS, *VALUE_FAULTS)
STOPPING_FAULTS = ("crash", "hang")
MOST_MARKS = 2**18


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
    made_up: tuple[str, ...] = field(default=(), repr=False, compare=False)  # inputs on whose made values it rests

    @property
    def where(self) -> str:
        numbers = {"block" if self.takes_turns else "core": self.core, "tile": self.tile}
        parts = [f"{name} {number:,}" for name, number in numbers.items() if number is not None]
        if self.start is not None and self.stop is not None:
            parts.append(f"{self.tensor} {words.span(self.start, self.stop)}")
        return ", ".join([*parts, self.source] if self.source else parts)

    def to_dict(self) -> dict[str, Any]:
        inner = ("marks", "marked", "takes_turns", "made_up")
        return {name: value for name, value in vars(self).items() if name not in inner}


@dataclass(frozen=True)
class Report:
    findings: list[Finding]  # the worst first
    unchecked: dict[str, str]  # faults that could not be ruled out, and why

    @property
    def faults(self) -> list[str]:
        return sorted({finding.name for finding in self.of("error") if finding.name in FAULTS})

    def of(self, severity: Severity) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == severity]

    @property
    def verdict(self) -> str:
        """A few words that never claim more than was checked."""
        if errors := self.of("error"):
            return words.listed(dict.fromkeys(words.spoken(error.name) for error in errors))
        if not self.unchecked:
            return "no faults"
        if self.unchecked.keys() <= {*VALUE_FAULTS, "buffer_overrun"}:
            return "addresses correct, values not checked"
        return "not fully checked"
