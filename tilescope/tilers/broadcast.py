"""The broadcast tiler: merge axes, choose how to broadcast, and cut the output into contiguous tiles."""

import math
from typing import Any

from tilescope.base import words
from tilescope.base.arithmetic import REGISTER_BYTES, Shape, ceil_div, round_down, row_major_strides
from tilescope.base.errors import Rejected
from tilescope.base.translation import phrase
from tilescope.model.case import Case
from tilescope.model.declaration import Field, Tiling, Why
from tilescope.tilers import Graph
from tilescope.tilers.elementwise import WORKSPACE_BYTES

MOST_AXES = 8
NDDMA_LOOPS = 5
EXPANDED_BUFFERS = 2  # broadcasting in UB needs one more buffer for each input
ONE_AXIS, NDDMA, NDDMA_LOOPED, UB_ANY_RANK = 202, 1, 2, 109
KEY_OF_MODE = {NDDMA: 0, NDDMA_LOOPED: 1, 101: 2, 102: 3, 103: 4, 104: 5, UB_ANY_RANK: 6, ONE_AXIS: 8}
_MODE_WORDS = {
    ONE_AXIS: "one flat axis",
    NDDMA: "broadcast during the load",
    NDDMA_LOOPED: "broadcast during looped loads",
    **{100 + rank: f"broadcast in UB, {rank}-axis tiles" for rank in range(1, 5)},
    UB_ANY_RANK: "broadcast in UB, tiles of 5 or more axes",
}
_GRANULE_BYTES = 512
_LONG_ROW_BYTES = 4096

_MODE_FIELD = Field("schMode", "The mode that the key encodes; a template argument, not part of the struct.", None)
ONE_AXIS_FIELDS = (
    _MODE_FIELD,
    Field("dimLen", "Elements in the output."),
    Field("tileNum", "Elements in a full tile: a length, not a count.", "int32"),
    Field("blockNum", "Cores in use.", "int16", is_block_dim=True),
    Field("scalarFlag", "1 if x1 is a single value, plus 2 if x2 is.", "int16"),
)
SEVERAL_AXES_FIELDS = (
    _MODE_FIELD,
    Field("scheMode", "Never set.", "int32"),
    Field("shapeLen", "Axes left after merging.", "int32"),
    Field("ubSplitAxis", "The merged axis that tiles cut; the axes inside it stay whole.", "int32"),
    Field("ubFormer", "Rows of the split axis in a full tile.", "int32"),
    Field("ubTail", "Rows in the last piece of the split axis.", "int32"),
    Field("ubOuter", "Pieces of the split axis."),
    Field("blockFormer", "Tiles on each core but the last."),
    Field("blockTail", "Tiles on the last core."),
    Field("dimProductBeforeUbInner", "Tiles in all."),
    Field("elemNum", "Elements that a UB slot holds."),
    Field("blockNum", "Cores in use.", is_block_dim=True),
    Field("outputDims", "The output's merged shape.", shape=(MOST_AXES,), length="shapeLen"),
    Field("outputStrides", "The output's strides.", shape=(MOST_AXES,), length="shapeLen"),
    Field("inputDims", "Never set.", shape=(2, 2)),
    Field(
        "inputBrcDims",
        "Each input's merged shape, with 1 where it is broadcast.",
        shape=(2, MOST_AXES),
        length="shapeLen",
    ),
    Field("inputStrides", "Never set.", shape=(2, MOST_AXES), length="shapeLen"),
    Field(
        "inputBrcStrides",
        "Each input's strides, with 0 where it is broadcast.",
        shape=(2, MOST_AXES),
        length="shapeLen",
    ),
    Field("scalarData", "Unused.", "uint8", (16,), shown=False),
)


def aligned_shapes(case: Case) -> list[Shape]:
    rank = max(map(len, case.inputs.values()))
    return [(1,) * (rank - len(shape)) + shape for shape in case.inputs.values()]


def output_shape(case: Case) -> Shape:
    return tuple(map(max, *aligned_shapes(case)))


def split(case: Case, graph: Graph, why: Why, key_base: int = 0) -> Tiling:
    first, second = _merge_axes(case)
    merged = phrase(
        "x1 is {first} and x2 is {second} once like axes are merged",
        first=words.shape(first),
        second=words.shape(second),
    )
    if why.ask("Is one axis enough (equal shapes, or a single value)?", len(first) == 1, merged):
        fields = _one_axis(first[0], second[0], graph, case, why)
    else:
        fields = _several_axes(first, second, graph, case, why)
    mode = fields["schMode"]
    return Tiling(fields["blockNum"], fields, key_base + KEY_OF_MODE[mode], _MODE_WORDS[mode], WORKSPACE_BYTES)


def _merge_axes(case: Case) -> tuple[list[int], list[int]]:
    """Drop the axes where both inputs are 1, and multiply neighbours that broadcast alike."""
    for name, shape in case.inputs.items():
        if 0 in shape:
            raise Rejected(f"{name} is empty. Every axis needs at least 1 element.", name)
    first: list[int] = []
    second: list[int] = []
    previous = None
    for a, b in zip(*aligned_shapes(case), strict=True):
        if a != b and 1 not in (a, b):
            shapes = words.listed(map(words.shape, case.inputs.values()))
            rule = "Counting from the right, sizes must be equal or one of them 1."
            raise Rejected(f"{shapes} do not broadcast: {a} meets {b}. {rule}", "x2")
        if (kind := (a == 1, b == 1)) == previous:
            first[-1] *= a
            second[-1] *= b
        elif not all(kind):
            first.append(a)
            second.append(b)
            previous = kind
    if len(first) > MOST_AXES:
        raise Rejected(f"{len(first)} axes are left after merging, and the tiler takes at most {MOST_AXES}.", "x2")
    if math.prod(map(max, first, second)) >= 2**63:
        raise Rejected("The output has 2^63 elements or more, which overflows CANN's arithmetic.", "x1")
    return first or [1], second or [1]


def _one_axis(first: int, second: int, graph: Graph, case: Case, why: Why) -> dict[str, Any]:
    total, cores = max(first, second), case.cores
    capacity = round_down(case.ub_bytes // graph.buffers, _GRANULE_BYTES) // graph.widest
    if capacity == 0:
        raise _small_ub(graph.buffers * _GRANULE_BYTES)
    least = _GRANULE_BYTES // graph.narrowest
    if why.ask(
        "Is there under 512 B for each core?",
        total < cores * least,
        "{total:,} elements against {cores} × {least}",
        total=total,
        cores=cores,
        least=least,
    ):
        tile = least
    elif why.ask(
        "Is there under one full buffer for each core?",
        total < cores * capacity,
        "{total:,} elements against {cores} × {capacity:,}, with {buffers} buffers in UB",
        total=total,
        cores=cores,
        capacity=capacity,
        buffers=graph.buffers,
    ):
        tile = round_down(total // cores, _GRANULE_BYTES // graph.widest)
    else:
        tile = capacity
    tiles = ceil_div(total, tile)
    per_core = max(2, ceil_div(tiles, cores))
    blocks = ceil_div(tiles, per_core)
    why.note("How many elements go in a tile?", tile, "which makes {tiles}", tiles=words.count(tiles, "tile"))
    why.note(
        "How many cores does that use?",
        blocks,
        "{per_core:,} tiles each: never under 2, for double buffering",
        per_core=per_core,
    )
    flags = (first == 1) + 2 * (second == 1)
    return {"schMode": ONE_AXIS, "dimLen": total, "tileNum": tile, "blockNum": blocks, "scalarFlag": flags}


def _broadcasts_in_ub(inputs: tuple[list[int], list[int]], row: int, case: Case, why: Why) -> bool:
    row_bytes = row * case.itemsize
    repeats_rows = any(dims[-1] != 1 and 1 in dims for dims in inputs)
    return why.ask(
        "Does an input repeat whole rows of 4 KiB or more? Then it is broadcast in UB.",
        repeats_rows and row_bytes >= _LONG_ROW_BYTES,
        "a row has {row_bytes:,} B, and {some} repeats whole rows",
        row_bytes=row_bytes,
        some=phrase("an input") if repeats_rows else phrase("no input"),
    ) or why.ask(
        "Are the elements 8- or 16-bit numbers, in rows of whole 32-byte blocks? Then too.",
        case.itemsize <= 2 and case.dtype != "bool" and (row_bytes % 32 == 0),
        "{dtype}, {row_bytes:,} B a row",
        dtype=case.dtype,
        row_bytes=row_bytes,
    )


def _several_axes(first: list[int], second: list[int], graph: Graph, case: Case, why: Why) -> dict[str, Any]:
    dims = list(map(max, first, second))
    strides = row_major_strides(dims)
    in_ub = _broadcasts_in_ub((first, second), dims[-1], case, why)
    buffers = graph.buffers + EXPANDED_BUFFERS * in_ub
    granule = REGISTER_BYTES // graph.narrowest
    capacity = round_down(case.ub_bytes // (buffers * graph.widest), granule)
    if capacity == 0:
        raise _small_ub(buffers * graph.widest * granule)
    why.note(
        "How many elements fit a tile?",
        capacity,
        "{ub_bytes:,} B / ({buffers} buffers × {widest} B)",
        ub_bytes=case.ub_bytes,
        buffers=buffers,
        widest=graph.widest,
    )

    axis = len(dims) - 1
    while axis and dims[axis] * strides[axis] <= capacity:
        axis -= 1
    rows = capacity // strides[axis]
    pieces = ceil_div(dims[axis], rows)
    tiles = math.prod(dims[:axis]) * pieces
    per_core = ceil_div(tiles, case.cores)
    blocks = ceil_div(tiles, per_core)
    rank = len(dims) - axis
    why.note(
        "Which merged axis do tiles cut?",
        axis,
        "the innermost of {dims} not to fit whole, else 0",
        dims=words.shape(dims),
    )
    why.note(
        "How many of its rows fit a tile?", rows, "a row has {elements}", elements=words.count(strides[axis], "element")
    )
    if in_ub:
        mode = (
            100 + rank if why.ask("Has a tile at most 4 axes?", rank <= 4, "it has {rank}", rank=rank) else UB_ANY_RANK
        )
    else:
        fits = why.ask("Do a tile's axes fit the 5 loops of one load?", rank <= NDDMA_LOOPS, "it has {rank}", rank=rank)
        mode = NDDMA if fits else NDDMA_LOOPED
    why.note(
        "How many cores does that use?",
        blocks,
        "{tiles}, {per_core:,} for each",
        tiles=words.count(tiles, "tile"),
        per_core=per_core,
    )
    return {
        "schMode": mode,
        "scheMode": 0,
        "shapeLen": len(dims),
        "ubSplitAxis": axis,
        "ubFormer": rows,
        "ubTail": dims[axis] - (pieces - 1) * rows,
        "ubOuter": pieces,
        "blockFormer": per_core,
        "blockTail": tiles - (blocks - 1) * per_core,
        "dimProductBeforeUbInner": tiles,
        "elemNum": capacity,
        "blockNum": blocks,
        "outputDims": dims,
        "outputStrides": strides,
        "inputDims": [[0, 0], [0, 0]],
        "inputBrcDims": [first, second],
        "inputStrides": [[0] * len(dims), [0] * len(dims)],
        "inputBrcStrides": [_broadcast_strides(first), _broadcast_strides(second)],
    }


def _broadcast_strides(dims: list[int]) -> list[int]:
    return [0 if size == 1 else stride for size, stride in zip(dims, row_major_strides(dims), strict=True)]


def _small_ub(least: int) -> Rejected:
    return Rejected(f"UB is too small for one tile. Give at least {least:,} B.", "ub_bytes")
