"""One tile followed element by element, as far as a kernel can tell it."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, Protocol

from tilescope.base.arithmetic import Array
from tilescope.model.diagnostics import Finding, Report
from tilescope.values.inputs import Inputs

Phase = Literal["load", "compute", "store"]
PHASES: tuple[Phase, ...] = ("load", "compute", "store")

# What tracing finds in place of a source element.
UNFILLED = -(2**63)  # UB that no load filled
OUTSIDE_BUFFER = UNFILLED + 1  # the same, and past the buffer's end
LOST = UNFILLED + 2  # loaded, but it did not fit its buffer


class Ingredient(NamedTuple):
    """One input of a store's computation."""

    tensor: str
    elements: Array  # flat, one for each stored element, or all that it mixes
    values: Array
    mixed: bool


class Stored(NamedTuple):
    """One store of a tile, element by element."""

    tensor: str
    at: Array
    values: Array
    sources: list[Ingredient]


class Stretch(NamedTuple):
    state: str  # data, padding, stale, or past the end
    start: int  # bytes
    stop: int


class Contents(NamedTuple):
    """What one UB slot holds."""

    label: str
    n_bytes: int
    spans: list[Stretch]
    note: str


class Tracer(Protocol):
    @property
    def covers_sources(self) -> bool:
        """Whether tracing holds every operand against the sources that the operator declares."""

    @property
    def only_copies(self) -> bool:
        """Whether values can show nothing beyond that."""

    def faults(self, elements: int, known: Sequence[Finding]) -> Report:
        """In what reaches the outputs. If a tensor has over that many elements, only a few tiles are traced."""

    def stores(self, tile: int, inputs: Inputs) -> list[Stored]: ...

    def contents(self, tile: int, phase: Phase) -> list[Contents]:
        """Each slot once `phase` of this tile is done."""

    def kept(self, tile: int) -> list[str]:
        """The inputs that this tile finds in UB, and does not load again."""
