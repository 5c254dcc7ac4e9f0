"""Everything that an operator's file imports. The built-in operators use these same names."""

from tilescope.base.arithmetic import BLOCK_BYTES, Array, Ints, Shape, ceil_div, round_down, round_up, unravel
from tilescope.base.errors import Rejected
from tilescope.kernels.nests.access import TileIO
from tilescope.kernels.nests.program import Buffer, Launch, Marked, Nest, Program, deal, rectangles
from tilescope.model.case import Case
from tilescope.model.declaration import Attr, Field, Input, Operator, Tiling, Why

__all__ = [
    "BLOCK_BYTES", "Array", "Attr", "Buffer", "Case", "Field", "Input", "Ints", "Launch", "Marked", "Nest", "Operator",
    "Program", "Rejected", "Shape", "TileIO", "Tiling", "Why", "ceil_div", "deal", "rectangles", "round_down",
    "round_up", "unravel",
]  # fmt: skip
