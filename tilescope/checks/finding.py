"""What a check reports."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from tilescope.base import words
from tilescope.base.arithmetic import Array
from tilescope.kernels.nests.access import Access
from tilescope.kernels.nests.schedule import Schedule

Severity = Literal["error", "warning", "note"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "note")
FAULTS = (
    "ub_overflow",
    "buffer_overrun",
    "read_out_of_bounds",
    "write_out_of_bounds",
    "unwritten_output",
    "write_overlap",
    "uninitialised_read",
    "wrong_output",
)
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
    core: int | None = None
    tile: int | None = None
    tensor: str | None = None
    start: int | None = None
    stop: int | None = None
    # Rows of [start, stop) in the flat output, for the pictures.
    marks: Array = field(default_factory=lambda: np.empty((0, 2), np.int64), repr=False, compare=False)

    @property
    def where(self) -> str:
        parts = [f"{name} {value:,}" for name in ("core", "tile") if (value := getattr(self, name)) is not None]
        if self.start is not None and self.stop is not None:
            parts.append(f"{self.tensor} {words.span(self.start, self.stop)}")
        return ", ".join(parts)

    def to_dict(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "marks"}


@dataclass(frozen=True)
class Report:
    findings: list[Finding]  # the worst first
    unchecked: dict[str, str]  # faults that could not be ruled out, and why

    @property
    def faults(self) -> list[str]:
        return sorted({finding.name for finding in self.findings if finding.name in FAULTS})

    def of(self, severity: Severity) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == severity]

    @property
    def verdict(self) -> str:
        """A few words that never claim more than was checked."""
        if errors := self.of("error"):
            return words.listed(dict.fromkeys(words.spoken(error.name) for error in errors))
        if not self.unchecked:
            return "no faults"
        if self.unchecked.keys() <= {"wrong_output", "uninitialised_read", "buffer_overrun"}:
            return "addresses correct, values not checked"
        return "not fully checked"


def at_tile(schedule: Schedule, tile: int, index: int | None = None, **known: Any) -> dict[str, Any]:
    """A finding's place: a tile, with the range of its access `index`, or else of its store."""
    accesses = [access.rows(0) for access in schedule.accesses(np.array([tile]))]
    stores = [access for access in accesses if access.kind == "store" and access.happens]
    core, number = schedule.core_and_number(tile)
    marks = np.array([extent_of(store) for store in stores], np.int64).reshape(-1, 2)
    place: dict[str, Any] = {"core": core, "tile": number, "marks": marks}
    for access in stores[:1] if index is None else [accesses[index]]:
        place |= dict(zip(("tensor", "start", "stop"), (access.tensor, *extent_of(access)), strict=True))
    return place | known


def at_first_box(schedule: Schedule, concerned: Any, index: int | None = None) -> dict[str, Any]:
    """The same for the earliest tile of the boxes for which `concerned` is true."""
    boxes = np.flatnonzero(np.broadcast_to(concerned, schedule.census.nest.shape))
    return at_tile(schedule, int(schedule.order.tiles(schedule.census.corner(boxes)).min()), index)


def extent_of(access: Access) -> tuple[int, int]:
    low, high = access.reach
    return int(access.offset + low), int(access.offset + high)
