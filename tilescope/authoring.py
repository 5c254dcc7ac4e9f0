"""Everything that an operator's file imports. The built-in operators use these same names."""

from tilescope.base.arithmetic import BLOCK_BYTES, Array, Ints, Shape, ceil_div, round_down, round_up, unravel
from tilescope.base.dtypes import ITEMSIZE, dtype_name, is_float, numpy_dtype
from tilescope.base.errors import Rejected
from tilescope.base.translation import phrase
from tilescope.base.words import count as counted
from tilescope.kernels.launch import Launch
from tilescope.kernels.nests.access import TileIO
from tilescope.kernels.nests.program import Buffer, Marked, Nest, Program, deal, rectangles
from tilescope.kernels.products.program import BlockProduct, Stage, counted_matmul
from tilescope.kernels.python.core import Core
from tilescope.kernels.python.cube import CubeCore
from tilescope.kernels.python.kernel import cube_kernel, plain_kernel
from tilescope.kernels.python.ub import LocalBuffer
from tilescope.model.case import Case
from tilescope.model.declaration import Attr, Field, LaterStruct, Operator, Tiling, Why
from tilescope.model.tensors import Input, Output, Workspace
from tilescope.tilers import Graph, elementwise
from tilescope.tilers.operators import Formula, Variant, broadcast_operator, elementwise_operator

__all__ = [
    "BLOCK_BYTES", "ITEMSIZE", "Array", "Attr", "BlockProduct", "Buffer", "Case", "Core", "CubeCore", "Field",
    "Formula", "Graph", "Input", "Ints", "LaterStruct", "Launch", "LocalBuffer", "Marked", "Nest", "Operator", "Output",
    "Program", "Rejected", "Shape", "Stage", "TileIO", "Tiling", "Variant", "Why", "Workspace", "broadcast_operator",
    "ceil_div", "counted", "counted_matmul", "cube_kernel", "deal", "dtype_name", "elementwise", "elementwise_operator",
    "is_float", "numpy_dtype", "phrase", "plain_kernel", "rectangles", "round_down", "round_up", "unravel",
]  # fmt: skip
