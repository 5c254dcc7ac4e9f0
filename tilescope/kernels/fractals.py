"""How much room a matrix takes in a Cube core's memories, which hold it in fractals of 16 lines."""

from typing import Any

from tilescope.base.arithmetic import BLOCK_BYTES, round_up
from tilescope.base.families import Memory

LINES = 16
FRACTAL_BYTES = LINES * BLOCK_BYTES
SUM_BYTES = 4


def padded(memory: Memory, rows: Any, columns: Any, itemsize: int) -> tuple[Any, Any]:
    """In L0A and L0B a line of 32 B runs along K. L1 pads only its columns, and L0C holds 16 x 16 sums."""
    line = BLOCK_BYTES // itemsize
    down, across = {Memory.L1: (1, line), Memory.L0A: (LINES, line), Memory.L0B: (line, LINES)}.get(
        memory, (LINES, LINES)
    )
    return round_up(rows, down), round_up(columns, across)
