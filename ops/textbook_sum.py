"""The sum of all elements: each core adds up its share, and then the cores' totals are combined."""

import numpy as np

from tilescope.authoring import (
    Attr,
    Case,
    Core,
    Field,
    Operator,
    Output,
    Rejected,
    Tiling,
    Why,
    Workspace,
    ceil_div,
    plain_kernel,
    round_down,
)  # fmt: skip

SLOTS, ATOMIC, ATOMIC_IN_FLOAT32 = range(3)  # the tiling keys
MODES = ("a total for each core", "atomic adds to y", "atomic adds to a float32 total")
LEAST_SHARE = 256  # elements; a core with fewer would cost more than it saves


def tiling(case: Case, why: Why) -> Tiling:
    size, block = case.sizes["x"], 32 // case.itemsize
    length = round_down((case.ub_bytes - 64) // (2 * case.itemsize + 4), block)
    if size == 0 or length <= 0:
        raise Rejected("x needs at least 1 element, and UB at least 192 B.")
    share = ceil_div(size, min(case.cores, ceil_div(size, LEAST_SHARE)) * block) * block
    cores, length = ceil_div(size, share), min(length, share)
    why.note(
        "How many elements does a core add up?",
        share,
        "{size:,} over {cores} cores, in whole 32-byte blocks",
        size=size,
        cores=cores,
    )
    why.note("How many go in a tile?", length, "x twice, for double buffering, and once more in float32")
    key = SLOTS
    if why.ask("Do the cores add to one total atomically?", case.attrs["combine"] == "atomic"):
        exact = why.ask("Can that total be y itself?", case.dtype == "float32", "16 bits would round at every add")
        key = ATOMIC if exact else ATOMIC_IN_FLOAT32
    workspace_bytes = {SLOTS: 4 * cores, ATOMIC: 0, ATOMIC_IN_FLOAT32: 4}[key]
    return Tiling(cores, {"size": size, "share": share, "length": length}, key, MODES[key], workspace_bytes)


@plain_kernel
def kernel(core: Core) -> None:
    size, share, length = core.tiling["size"], core.tiling["share"], core.tiling["length"]
    x, wide = core.buffer("x", length, depth=2), core.buffer("wide", length, "float32")
    total, y = core.buffer("total", 1, "float32"), core.buffer("y", 1)

    total.fill(0)
    end = min(size, (core.index + 1) * share)
    for start in range(core.index * share, end, length):
        n = min(length, end - start)
        wide[:n] = core.load(x, "x", start, n)
        total[0] += wide[:n].sum()

    if core.key == ATOMIC:
        core.store("y", 0, total, atomic=True)  # y starts at 0, and the adds may come in any order
        return
    if core.key == SLOTS or core.index == 0:
        core.store("workspace", core.index, total)
    core.barrier()  # from here on, every core sees those stores
    if core.key == ATOMIC_IN_FLOAT32:
        if core.index > 0:
            core.store("workspace", 0, total, atomic=True)
        core.barrier()

    if core.index == 0:
        slots = core.count if core.key == SLOTS else 1
        total.fill(0)
        for start in range(0, slots, length):
            total[0] += core.load(wide, "workspace", start, min(length, slots - start)).sum()
        y[:] = total
        core.store("y", 0, y)


TEXTBOOK_SUM = Operator(
    name="textbook_sum",
    title="Textbook Sum",
    summary="The sum of all of x: a total on each core, combined through the workspace or by atomic adds.",
    group="Teaching",
    rank=11,
    outputs=[Output("y", "The sum.", shape=lambda case: (1,), initial=0)],
    attrs=[Attr("combine", "choice", "workspace", "How the cores' totals meet.", ("workspace", "atomic"))],
    workspace=Workspace("float32"),
    chip="910B2",
    fields=[
        Field("size", "Elements in x."),
        Field("share", "Elements on each core; the last takes what is left."),
        Field("length", "Elements in a full tile."),
    ],
    tiling=tiling,
    kernel=kernel,
    definition=lambda case, x: x.sum(dtype=np.float64).reshape(1),
    tolerance={"float32": 1e-5, "float16": 1e-3, "bfloat16": 8e-3},
    examples={
        "Through the workspace": {"inputs": {"x": [300, 1001]}, "cores": 8, "ub_bytes": 65536},
        "By atomic adds": {"inputs": {"x": [300, 1001]}, "attrs": {"combine": "atomic"}, "cores": 8, "ub_bytes": 65536},
    },
)
