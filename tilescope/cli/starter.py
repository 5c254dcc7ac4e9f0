"""The operator my_op. Open it in the app with: tilescope --ops my_op.py"""

from tilescope.authoring import Case, Core, Operator, Rejected, Tiling, Why, ceil_div, plain_kernel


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


@plain_kernel
def kernel(core: Core) -> None:
    """The device: every core runs this, and sees only the tiling data. The cores take tiles in turn."""
    tiles, length, tail = core.tiling["tiles"], core.tiling["length"], core.tiling["tail"]
    x, y = core.buffer("x", length, depth=2), core.buffer("y", length, depth=2)
    for index in range(core.index, tiles, core.count):
        n = tail if index == tiles - 1 else length
        piece = core.load(x, "x", index * length, n)  # a NumPy view of UB
        result = y.alloc(n)  # the other half of y
        result[:] = 2 * piece + 1
        core.store("y", index * length, result)


OPERATOR = Operator(
    name="my_op",
    tiling=tiling,
    kernel=kernel,
    definition=lambda case, x: 2 * x + 1,  # what the kernel's output is checked against
    examples={"With a tail": {"inputs": {"x": [300, 1000]}}},
    rank=-1,  # ahead of the built-in operators, so that the app opens on it
)
