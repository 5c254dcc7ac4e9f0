"""The operator my_op. Open it in the app with: tilescope --ops my_op.py"""

import numpy as np

from tilescope.authoring import Array, Buffer, Case, Launch, Operator, Program, Rejected, TileIO, Tiling, Why, ceil_div


def tiling(case: Case, why: Why) -> Tiling:
    """The host: sees the shapes, and fills in the tiling data."""
    total = case.sizes["x"]
    blocks = min(case.ub_bytes // 4, 16384) // 32  # x and y, double buffered, in 32-byte blocks; at most 16 KiB
    if total == 0 or blocks == 0:
        raise Rejected("x needs at least one element, and UB at least 128 B.")
    length = blocks * 32 // case.itemsize
    tiles = ceil_div(total, length)
    tail = total - (tiles - 1) * length
    why.note("How many tiles are there?", tiles, f"{total:,} elements / {length:,}, rounded up")
    return Tiling(block_dim=min(case.cores, tiles), fields={"tiles": tiles, "length": length, "tail": tail})


def kernel(launch: Launch) -> Program:
    """The device: sees only the tiling data. The cores take tiles in turn."""
    tiles, length, tail = launch.tiling["tiles"], launch.tiling["length"], launch.tiling["tail"]

    def tile(io: TileIO, index: Array) -> None:
        n = np.where(index == tiles - 1, tail, length)  # index is an array of many tiles, so no `if`
        x = io.load("x", index * length, n)
        io.store("y", index * length, n, lambda x: 2 * x + 1, x)

    buffers = [Buffer(name, length * launch.itemsize, depth=2) for name in ("x", "y")]
    return Program(buffers, lambda core: [range(core, tiles, launch.block_dim)], tile)


OPERATOR = Operator(
    name="my_op",
    tiling=tiling,
    kernel=kernel,
    definition=lambda case, x: 2 * x + 1,  # what the kernel's output is checked against
    examples={"With a tail": {"inputs": {"x": [300, 1000]}}},
    rank=-1,  # ahead of the built-in operators, so that the app opens on it
)
