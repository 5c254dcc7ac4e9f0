"""Everything that an operator's file imports. The built-in operators use these same names."""

from tilescope.base.arithmetic import BLOCK_BYTES, Array, Ints, Shape, ceil_div, round_down, round_up, unravel
from tilescope.base.errors import Rejected
from tilescope.kernels.launch import Launch
from tilescope.kernels.nests.access import TileIO
from tilescope.kernels.nests.program import Buffer, Marked, Nest, Program, deal, rectangles
from tilescope.kernels.python.core import Core
from tilescope.kernels.python.kernel import plain_kernel
from tilescope.kernels.python.ub import LocalBuffer
from tilescope.model.case import Case
from tilescope.model.declaration import Attr, Field, Operator, Tiling, Why
from tilescope.model.tensors import Input, Output, Workspace

__all__ = [
    "BLOCK_BYTES", "Array", "Attr", "Buffer", "Case", "Core", "Field", "Input", "Ints", "Launch", "LocalBuffer",
    "Marked", "Nest", "Operator", "Output", "Program", "Rejected", "Shape", "TileIO", "Tiling", "Why", "Workspace",
    "ceil_div", "deal", "plain_kernel", "rectangles", "round_down", "round_up", "unravel",
]  # fmt: skip
