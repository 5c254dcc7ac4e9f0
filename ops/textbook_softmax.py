"""Softmax over the last axis. Short rows share a tile; a row longer than UB is read twice, piece by piece."""

import numpy as np

from tilescope.authoring import (
    Array,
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

MOST_BURSTS = 4095  # in one copy


def tiling(case: Case, why: Why) -> Tiling:
    if not case.inputs["x"] or case.sizes["x"] == 0:
        raise Rejected("x needs at least one axis and one element.", "x")
    width, block = case.inputs["x"][-1], 32 // case.itemsize
    rows, padded = case.sizes["x"] // width, round_up(width, block)
    each = 4 * case.itemsize + 4  # bytes for an element: x and y, double buffered, and once in float32
    room = round_down((case.ub_bytes - 72) // each, block)  # less the rows' peaks and totals
    if room <= 0:
        raise Rejected("UB is too small for one tile. Give at least 288 B.", "ub_bytes")
    if why.ask(
        "Does a row fit UB?",
        padded <= room,
        "{padded:,} elements with padding, and room for {room:,}",
        padded=padded,
        room=room,
    ):
        height = min((case.ub_bytes - 64) // (padded * each + 8), ceil_div(rows, case.cores), MOST_BURSTS)
        why.note("How many rows go in a tile?", height, "as many as fit, but no more than a core's share")
        length, mode = padded, "whole rows"
    else:
        why.note("Into how many pieces is a row cut?", ceil_div(width, room), "each is read twice: to sum, to divide")
        height, length, mode = 1, room, "rows in pieces"
    fields = {"rows": rows, "width": width, "height": height, "length": length}
    return Tiling(min(case.cores, ceil_div(rows, height)), fields, mode=mode)


@plain_kernel
def kernel(core: Core) -> None:
    rows, width, height, length = (core.tiling[name] for name in ("rows", "width", "height", "length"))
    x, y = core.buffer("x", height * length, depth=2), core.buffer("y", height * length, depth=2)
    wide = core.buffer("wide", height * length, "float32")
    peaks, totals = core.buffer("peaks", height, "float32"), core.buffer("totals", height, "float32")

    def load(row: int, n: int, column: int) -> Array:
        count = min(length, width - column)
        # Padding takes part in the maximum and the sum, and only -inf changes neither.
        piece = core.load(x, "x", row * width + column, count, bursts=n, stride=width, pad=-np.inf)
        widened = wide.alloc(piece.size).reshape(piece.shape)
        widened[:] = piece
        return widened

    for row in range(core.index * height, rows, core.count * height):
        n = min(height, rows - row)
        peak, total = peaks[:n].reshape(n, 1), totals[:n].reshape(n, 1)
        peak.fill(np.finfo(np.float32).min)
        total.fill(0)
        for column in range(0, width, length):
            piece = load(row, n, column)
            higher = np.maximum(peak, piece.max(axis=1, keepdims=True))
            piece[:] = np.exp(piece - higher)
            total[:] = total * np.exp(peak - higher) + piece.sum(axis=1, keepdims=True)  # rescaled to the new peak
            peak[:] = higher
        for column in range(0, width, length):
            if width > length:  # only a whole row is still in UB
                piece = load(row, n, column)
                piece[:] = np.exp(piece - peak)
            out = y.alloc(piece.size).reshape(piece.shape)
            out[:] = piece / total
            core.store("y", row * width + column, out, min(length, width - column), stride=width)


def definition(case: Case, x: Array) -> Array:
    wide = x.astype(np.float64)
    powers = np.exp(wide - wide.max(axis=-1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=-1, keepdims=True))


TEXTBOOK_SOFTMAX = Operator(
    name="textbook_softmax",
    title="Textbook Softmax",
    summary="Softmax over the last axis, with a running maximum and total for a row longer than UB.",
    group="Teaching",
    rank=12,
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
        "Short rows, padded": {"inputs": {"x": [300, 1001]}, "cores": 8},
        "Rows longer than UB": {"inputs": {"x": [12, 30001]}, "cores": 8},
    },
)
