"""Small operators on which a careless check gives a false verdict."""

import numpy as np

from tilescope.authoring import Buffer, Field, Operator, Program, Rejected, Tiling, ceil_div, round_up


def declare(name, kernel, definition, example, tiling=None, **more):
    def whole(case, why):
        shape = case.inputs["x"]
        if len(shape) != len(example) or 0 in shape:
            raise Rejected(f"x has {len(example)} axes, none empty.", "x")
        return Tiling(min(4, case.cores, shape[0]), {"rows": shape[0], "width": shape[-1]})

    examples = {"Small": {"inputs": {"x": example}}}
    return Operator(
        name=name,
        dtypes=["float32"],
        tiling=tiling or whole,
        kernel=kernel,
        definition=definition,
        examples=examples,
        **more,
    )


def in_turn(launch, count):
    return lambda core: [range(core, count, launch.block_dim)]


def one_long_tile(launch):
    tiles = launch.tiling["rows"]

    def tile(io, i):
        n = np.where((i == 777) & (tiles > 800), 16, 8)
        io.store("y", i * 8, n, None, io.load("x", i * 8, n))

    return Program([Buffer("x", 64), Buffer("y", 64)], in_turn(launch, tiles), tile)


def early_tail(launch):
    total = launch.tiling["width"]
    last = (total - 1) // 1024

    def tile(io, i):
        n = np.where(i == last, total - last * 1024, 1024)
        io.store("y", i * 1024, n, lambda x: np.maximum(x, 0), io.load("x", i * 1024 - ((i == last) & (last > 9)), n))

    return Program([Buffer("x", 4096), Buffer("y", 4096)], lambda core: [range(last + 1)] * (core == 0), tile)


def row_by_row(compute):
    def kernel(launch):
        rows, width = launch.tiling["rows"], launch.tiling["width"]

        def tile(io, row):
            io.store("y", row * width, width, compute, io.load("x", row * width, width))

        return Program([Buffer(name, round_up(4 * width, 32), 2) for name in "xy"], in_turn(launch, rows), tile)

    return kernel


def softmax(x):
    powers = np.exp(x.astype(np.float64) - x.max(-1, keepdims=True))
    return (powers / powers.sum(-1, keepdims=True)).astype(np.float32)


def softmax_with_padding(x):
    return softmax(np.pad(x, ((0, 0), (0, -x.shape[1] % 8))))[:, : x.shape[1]]


def centre(x):
    return x - x.cumsum(-1)[:, -1:] / x.shape[-1]


def padded_rows(store):
    def kernel(launch):
        rows, width = launch.tiling["rows"], launch.tiling["width"]

        def tile(io, i):
            store(io, io.load("x", 0, width, bursts=rows, stride=width), rows, width)

        return Program(
            [Buffer(name, 4 * rows * round_up(width, 8)) for name in "xy"], lambda core: [range(core == 0)], tile
        )

    return kernel


def stored_as_packed(io, x, rows, width):
    io.store("y", 0, rows * width, None, x, buffer="x")


def computed_as_packed(io, x, rows, width):
    io.store("y", 0, width, np.negative, x, bursts=rows, stride=width, computed=rows * width)


def odd_buffers(launch):
    width = launch.tiling["width"]

    def tile(io, row):
        io.store("y", row * width, width, np.negative, io.load("x", row * width, width))

    return Program([Buffer(name, 4 * width, 2) for name in "xy"], in_turn(launch, launch.tiling["rows"]), tile)


def flat(launch):
    total = launch.tiling["total"]

    def tile(io, i):
        n = np.minimum(2048, total - i * 2048)
        io.store("y", i * 2048, n, np.negative, io.load("x", i * 2048, n))

    return Program([Buffer(name, 8192) for name in "xy"], in_turn(launch, ceil_div(total, 2048)), tile)


def few_blocks(case, why):
    return Tiling(min(case.cores, ceil_div(case.sizes["x"], 2048)), {"total": case.sizes["x"]})


def a_block_a_tile(case, why):
    return Tiling(ceil_div(case.sizes["x"], 2048), {"total": case.sizes["x"]})


def far_bursts(launch):
    half = launch.tiling["total"] // 2

    def tile(io, i):
        io.store("y", i * 8, 8, np.negative, io.load("x", i * 8, 8, bursts=2, stride=half), bursts=2, stride=half)

    return Program([Buffer(name, 64) for name in "xy"], in_turn(launch, half // 8), tile)


def same(case, x):
    return x


def negated(case, x):
    return -x


LOOSE = {"tolerance": {"float32": 1e-4}}
A = declare("one_long_tile", one_long_tile, same, [16, 8])
B = declare("early_tail", early_tail, lambda case, x: np.maximum(x, 0), [4097])
C = declare("padded_softmax", row_by_row(softmax_with_padding), lambda case, x: softmax(x), [4, 1024], **LOOSE)
D = declare("centred_rows", row_by_row(centre), lambda case, x: centre(x.astype(np.float64)), [4, 64], **LOOSE)
E = declare("stored_as_packed", padded_rows(stored_as_packed), same, [8, 128])
F = declare("computed_as_packed", padded_rows(computed_as_packed), negated, [8, 128])
G = declare("odd_buffers", odd_buffers, negated, [8, 64])
H = declare("narrow_field", flat, negated, [10000], few_blocks, fields=[Field("total", "Elements in x.", "uint32")])
K = declare("many_blocks", flat, negated, [10000], a_block_a_tile)
J = declare("far_bursts", far_bursts, negated, [64], few_blocks)
