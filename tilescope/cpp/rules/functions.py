"""What the checks of device code need to know of a compiled function, whichever compiler told it."""

from dataclasses import dataclass, field
from typing import NamedTuple

# The attribute that stands for __aicore__ while the code is read. Both compilers print it, and no kernel uses it.
DEVICE_MARK = "cold"


class Line(NamedTuple):
    file: str
    number: int


class Call(NamedTuple):
    symbol: str  # as the linker knows it
    line: Line
    on_constant: bool  # its last argument is a literal, or may become one once its caller is inlined


@dataclass
class Function:
    symbol: str
    line: Line
    is_device: bool
    calls: list[Call] = field(default_factory=list)
    operations: list[tuple[str, Line]] = field(default_factory=list)  # each by the name of the rule that it breaks
    array_bytes: int = 0  # of its largest local array of numbers
    last_number: int = 0

    def reaches(self, line: Line) -> None:
        if line.file == self.line.file:
            self.last_number = max(self.last_number, line.number)

    @property
    def further_lines(self) -> int:
        return max(self.last_number - self.line.number, 0)
