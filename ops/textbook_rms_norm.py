"""RMS norm over the last axis, with two outputs: y = x * rstd * gamma, and rstd = 1 / sqrt(mean(x²) + epsilon)."""

import numpy as np

from tilescope.authoring import (
    Array,
    Attr,
    Case,
    Core,
    Field,
    Input,
    Operator,
    Output,
    Rejected,
    Tiling,
    Why,
    ceil_div,
    plain_kernel,
    round_down,
    round_up,
)  # fmt: skip

MOST_BURSTS = 4095  # in one copy


def tiling(case: Case, why: Why) -> Tiling:
    if not case.inputs["x"] or case.sizes["x"] == 0:
        raise Rejected("x needs at least one axis and one element.", "x")
    width, block = case.inputs["x"][-1], 32 // case.itemsize
    if case.inputs["gamma"] != (width,):
        raise Rejected(f"gamma has one weight for each element of a row: give [{width}], or leave it empty.", "gamma")
    if not 0 <= case.attrs["epsilon"] <= 1e30:
        raise Rejected("epsilon is a small number, from 0 up.", "epsilon")
    rows, padded = case.sizes["x"] // width, round_up(width, block)
    each = 4 * case.itemsize + 4  # bytes for an element: x and y, double buffered, and once in float32
    room = round_down((case.ub_bytes - 36) // (each + case.itemsize), block)  # beside gamma and rstd
    if room <= 0:
        raise Rejected("UB is too small for one tile. Give at least 288 B.", "ub_bytes")
    if why.ask(
        "Does a row fit UB?",
        padded <= room,
        "{padded:,} elements with padding, and room for {room:,}",
        padded=padded,
        room=room,
    ):
        fitting = (case.ub_bytes - 32 - padded * case.itemsize) // (padded * each + 4)
        height = min(fitting, ceil_div(rows, case.cores), MOST_BURSTS)
        why.note("How many rows go in a tile?", height, "as many as fit beside gamma, but no more than a core's share")
        length, mode = padded, "whole rows"
    else:
        why.note("Into how many pieces is a row cut?", ceil_div(width, room), "each is read twice: to sum, to scale")
        height, length, mode = 1, room, "rows in pieces"
    fields = {"rows": rows, "width": width, "height": height, "length": length}
    return Tiling(min(case.cores, ceil_div(rows, height)), fields, mode=mode)


@plain_kernel
def kernel(core: Core) -> None:
    rows, width, height, length = (core.tiling[name] for name in ("rows", "width", "height", "length"))
    x, y = core.buffer("x", height * length, depth=2), core.buffer("y", height * length, depth=2)
    wide = core.buffer("wide", height * length, "float32")
    gamma, rstd = core.buffer("gamma", length), core.buffer("rstd", height)

    def load(row: int, n: int, column: int) -> Array:
        count = min(length, width - column)
        piece = core.load(x, "x", row * width + column, count, bursts=n, stride=width, pad=0)  # 0 adds no square
        widened = wide.alloc(piece.size).reshape(piece.shape)
        widened[:] = piece
        return widened

    if width <= length:  # then one load of gamma serves every row
        weights = core.load(gamma, "gamma", 0, width, pad=0)
    for row in range(core.index * height, rows, core.count * height):
        n = min(height, rows - row)
        scale = rstd[:n].reshape(n, 1)
        scale.fill(0)
        for column in range(0, width, length):
            piece = load(row, n, column)
            scale += (piece * piece).sum(axis=1, keepdims=True)
        scale[:] = 1 / np.sqrt(scale / width + core.attrs["epsilon"])
        for column in range(0, width, length):
            count = min(length, width - column)
            if width > length:  # only a whole row is still in UB
                piece, weights = load(row, n, column), core.load(gamma, "gamma", column, count, pad=0)
            out = y.alloc(piece.size).reshape(piece.shape)
            out[:] = piece * scale * weights
            core.store("y", row * width + column, out, count, stride=width)
        core.store("rstd", row, rstd, n)


def definition(case: Case, x: Array, gamma: Array) -> tuple[Array, Array]:
    wide = x.astype(np.float64)
    rstd = 1 / np.sqrt((wide * wide).mean(axis=-1, keepdims=True) + case.attrs["epsilon"])
    return wide * rstd * gamma, rstd


TEXTBOOK_RMS_NORM = Operator(
    name="textbook_rms_norm",
    title="Textbook RMS Norm",
    summary="Scales each row by its root mean square and by gamma, and also gives that scale.",
    group="Teaching",
    rank=13,
    inputs=[
        Input("x", "The rows are its last axis."),
        Input("gamma", "A weight for each element of a row.", follows=lambda shapes: shapes["x"][-1:]),
    ],
    outputs=[
        Output("y", "The scaled rows."),
        Output("rstd", "Each row's scale.", shape=lambda case: (*case.inputs["x"][:-1], 1), dtype="float32"),
    ],
    attrs=[Attr("epsilon", "float", 1e-6, "Added to the mean square.", on_device=True)],
    chip="910B2",
    fields=[
        Field("rows", "Rows in x: all axes but the last."),
        Field("width", "Elements in a row."),
        Field("height", "Rows in a full tile."),
        Field("length", "Elements of each row in a full tile, in whole 32-byte blocks."),
    ],
    tiling=tiling,
    kernel=kernel,
    definition=definition,
    tolerance={"float32": 1e-5, "float16": 1e-3, "bfloat16": 8e-3},
    examples={
        "Short rows, padded": {"dtype": "float16", "inputs": {"x": [300, 1001]}, "cores": 8},
        "Rows longer than UB": {"dtype": "float16", "inputs": {"x": [12, 30001]}, "cores": 8},
    },
)
