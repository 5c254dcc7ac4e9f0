"""Small operators, as a user would write them, for the searches to work on."""

import math

import numpy as np

from tilescope.authoring import Buffer, Field, Input, Operator, Program, Rejected, Tiling, ceil_div

TILE = 1024


def doubling(name, *, tiles=ceil_div, shift=lambda index: 0, fail_above=math.inf, **declared):
    def tiling(case, why):
        total = math.prod(next(iter(case.inputs.values())))
        if total < 1:
            raise Rejected("x is empty.")
        return Tiling(1, {"total": total, "tiles": max(1, tiles(total, TILE)) // (total <= fail_above)})

    def kernel(launch):
        total = launch.tiling["total"]

        def tile(io, index):
            n = np.minimum(TILE, total - index * TILE)
            io.store("y", index * TILE, n, lambda x: x + x, io.load("x", index * TILE - shift(index), n))

        buffers = [Buffer(tensor, TILE * launch.itemsize) for tensor in "xy"]
        return Program(buffers, lambda core: [range(launch.tiling["tiles"])], tile)

    defaults = {"examples": {"Even": {"inputs": {"x": [4096]}}}, "definition": lambda case, x, **others: x + x}
    return Operator(name=name, tiling=tiling, kernel=kernel, dtypes=("float32",), **defaults | declared)


def _product_tiling(case, why):
    if case.inputs["x"][1] != case.inputs["w"][0]:
        raise Rejected("The inner sizes differ.")
    return Tiling(1, {})


OPERATORS = [
    doubling("search_sound"),
    doubling("search_lost_tail", tiles=lambda total, tile: total // tile),
    doubling("search_late_slip", shift=lambda index: 8 * (index >= 100)),
    doubling("search_narrow", fields=[Field("total", ctype="int32")]),
    doubling("search_crash", fail_above=5000),
    Operator(
        name="search_product",
        inputs=(Input("x"), Input("w")),
        tiling=_product_tiling,
        kernel=lambda launch: Program([], lambda core: [range(0)], lambda io, index: None),
        definition=lambda case, x, w: x @ w,
        examples={"Small": {"inputs": {"x": [4, 8], "w": [8, 16]}}},
    ),
]
