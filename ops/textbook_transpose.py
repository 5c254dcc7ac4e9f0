"""A matrix transposed in rectangular tiles: each is loaded row by row, turned in UB, and stored column by column."""

import math

from tilescope.authoring import (
    Attr,
    Case,
    Core,
    Field,
    Operator,
    Rejected,
    Tiling,
    Why,
    ceil_div,
    plain_kernel,
    round_down,
    round_up,
)  # fmt: skip

MOST_BURSTS = 4080  # a copy takes 4,095; this is the most in whole blocks
LEAST_TILE = 1024  # elements; a smaller tile would cost more than it saves


def tiling(case: Case, why: Why) -> Tiling:
    if len(case.inputs["x"]) != 2 or case.sizes["x"] == 0:
        raise Rejected("x is a matrix with at least one element.", "x")
    for name, wanted in case.attrs.items():
        if wanted < 0:
            raise Rejected(f"{name} is a count, or 0 to let the tiling choose.", name)
    (rows, columns), block = case.inputs["x"], 32 // case.itemsize
    room = case.ub_bytes // (4 * case.itemsize)
    if room < block * block:
        raise Rejected(f"UB is too small for one tile. Give at least {128 * block:,} B.", "ub_bytes")
    why.note("How many elements can a tile hold?", room, "x and y, each double buffered")
    aim = min(room, max(ceil_div(rows * columns, case.cores), LEAST_TILE))  # no more than a core's share

    def beside(side: int, area: int) -> int:
        """The longest other side. Both sides are rows in UB, in x or in y, so both count in whole blocks."""
        return min(max(round_down(area // round_up(side, block), block), block), MOST_BURSTS)

    chosen_width = min(columns, case.attrs["tile_columns"] or math.isqrt(aim), beside(1, room))
    height = min(rows, case.attrs["tile_rows"] or beside(chosen_width, aim), beside(1, room))
    width = min(columns, case.attrs["tile_columns"] or beside(height, aim), beside(height, room))
    why.note("How large is a tile?", f"{height:,} × {width:,}", "as asked or else near square, cut to fit x and UB")
    tiles = ceil_div(rows, height) * ceil_div(columns, width)
    why.note(
        "How many tiles are there?",
        tiles,
        "{rows:,} down, {columns:,} across",
        rows=ceil_div(rows, height),
        columns=ceil_div(columns, width),
    )
    return Tiling(min(case.cores, tiles), {"rows": rows, "columns": columns, "height": height, "width": width})


@plain_kernel
def kernel(core: Core) -> None:
    rows, columns, height, width = (core.tiling[name] for name in ("rows", "columns", "height", "width"))
    block = 32 // core.itemsize
    pitch = round_up(height, block)  # every row in UB begins on a 32-byte block
    x, y = core.buffer("x", height * round_up(width, block), depth=2), core.buffer("y", width * pitch, depth=2)

    across = ceil_div(columns, width)
    for tile in range(core.index, ceil_div(rows, height) * across, core.count):
        row, column = tile // across * height, tile % across * width
        m, n = min(height, rows - row), min(width, columns - column)
        piece = core.load(x, "x", row * columns + column, n, bursts=m, stride=columns)
        turned = y.alloc(n * pitch).reshape(n, pitch)[:, :m]
        turned[:] = piece.T
        core.store("y", column * rows + row, turned, stride=rows)


TEXTBOOK_TRANSPOSE = Operator(
    name="textbook_transpose",
    title="Textbook Transpose",
    summary="A matrix transposed in rectangular tiles, which are copied in bursts.",
    group="Teaching",
    rank=14,
    attrs=[
        Attr("tile_rows", "int", 0, "The most rows of x in a tile; 0 lets the tiling choose."),
        Attr("tile_columns", "int", 0, "The most columns of x in a tile; 0 lets the tiling choose."),
    ],
    output_shape=lambda case: case.inputs["x"][::-1],
    chip="910B2",
    fields=[
        Field("rows", "Rows in x."),
        Field("columns", "Columns in x."),
        Field("height", "Rows of x in a full tile."),
        Field("width", "Columns of x in a full tile."),
    ],
    tiling=tiling,
    kernel=kernel,
    definition=lambda case, x: x.T,
    examples={
        "Square tiles with tails": {"inputs": {"x": [300, 1001]}, "cores": 8},
        "Narrow tiles": {"inputs": {"x": [300, 1001]}, "attrs": {"tile_rows": 300, "tile_columns": 8}, "cores": 8},
    },
)
