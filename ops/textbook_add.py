"""The Ascend C tutorials' Add: whole 32-byte blocks, dealt out evenly."""

import math

import numpy as np

from tilescope.authoring import (
    BLOCK_BYTES,
    Array,
    Attr,
    Buffer,
    Case,
    Field,
    Input,
    Launch,
    Operator,
    Program,
    Rejected,
    TileIO,
    Tiling,
    Why,
    ceil_div,
    phrase,
    round_down,
    round_up,
)

TENSORS = ("x1", "x2", "y")


def _check(case: Case) -> None:
    if case.inputs["x1"] != case.inputs["x2"]:
        raise Rejected("This Add does not broadcast. Give x2 the shape of x1, or leave it empty.", "x2")
    if not 0 < math.prod(case.inputs["x1"]) < 2**63:
        raise Rejected("x1 needs at least 1 element, and fewer than 2^63.", "x1")
    if case.attrs["buffers"] not in (1, 2):
        raise Rejected("buffers is 1, or 2 for double buffering.", "buffers")
    if not 0 <= case.attrs["tile"] < 2**31:
        raise Rejected("tile is a length in elements below 2^31, or 0 to fill UB.", "tile")


def tiling(case: Case, why: Why) -> Tiling:
    _check(case)
    total, block, depth = math.prod(case.inputs["x1"]), BLOCK_BYTES // case.itemsize, case.attrs["buffers"]
    blocks = ceil_div(total, block)
    why.note(
        "How many 32-byte blocks are there?",
        blocks,
        "{total:,} elements / {block}, rounded up",
        total=total,
        block=block,
    )
    cores = min(case.cores, blocks)
    each, big_cores = divmod(blocks, cores)
    why.ask(
        "Do they divide evenly between the cores?",
        big_cores == 0,
        "{each:,} each, and {big_cores} left over",
        each=each,
        big_cores=big_cores,
    )

    tile = case.attrs["tile"] or round_down(case.ub_bytes // (len(TENSORS) * depth * case.itemsize), block)
    if tile == 0:
        raise Rejected(
            f"UB is too small for one tile. Give at least {len(TENSORS) * depth * BLOCK_BYTES} B.", "ub_bytes"
        )
    working = phrase(
        "{ub_bytes:,} B / {buffers} buffers / {itemsize} B an element, in whole blocks",
        ub_bytes=case.ub_bytes,
        buffers=len(TENSORS) * depth,
        itemsize=case.itemsize,
    )
    why.note("How many elements go in a tile?", tile, "as given" if case.attrs["tile"] else working)

    small, big = each * block, (each + 1) * block
    fields = {
        "smallCoreDataNum": small,
        "bigCoreDataNum": big,
        "finalBigTileNum": ceil_div(big, tile),
        "finalSmallTileNum": ceil_div(small, tile),
        "tileDataNum": tile,
        "smallTailDataNum": (small - 1) % tile + 1,
        "bigTailDataNum": (big - 1) % tile + 1,
        "tailBlockNum": big_cores,
        "bufferNum": depth,
    }
    return Tiling(cores, fields, mode="whole blocks, dealt evenly")


def kernel(launch: Launch) -> Program:
    data = launch.tiling
    length, big_cores = data["tileDataNum"], data["tailBlockNum"]
    if not 1 <= data["bufferNum"] <= 8:
        raise Rejected("a queue has from 1 to 8 buffers.")
    is_big = np.arange(launch.block_dim) < big_cores
    shares = np.where(is_big, data["bigCoreDataNum"], data["smallCoreDataNum"])
    counts = np.where(is_big, data["finalBigTileNum"], data["finalSmallTileNum"])
    tails = np.where(is_big, data["bigTailDataNum"], data["smallTailDataNum"])
    starts = np.cumsum(shares) - shares

    def tile(io: TileIO, index: Array) -> None:
        at = starts[io.core] + index * length
        n = np.where(index == counts[io.core] - 1, tails[io.core], length)
        io.store("y", at, n, np.add, io.load("x1", at, n), io.load("x2", at, n))

    buffers = [Buffer(name, round_up(length * launch.itemsize, BLOCK_BYTES), data["bufferNum"]) for name in TENSORS]
    return Program(buffers, lambda core: [range(counts[core])], tile)


TEXTBOOK_ADD = Operator(
    name="textbook_add",
    title="Textbook Add",
    summary="x1 + x2, split as the Ascend C tutorials teach.",
    group="Teaching",
    rank=10,
    inputs=(
        Input("x1", "The first input."),
        Input("x2", "The second input. Left empty, it follows x1.", follows=lambda shapes: shapes["x1"]),
    ),
    attrs=(
        Attr("tile", "int", 0, "Elements in a tile; 0 fills UB."),
        Attr("buffers", "int", 2, "1, or 2 for double buffering."),
    ),
    dtypes=("float32", "float16", "bfloat16", "int32"),
    chip="910B2",
    fields=(
        Field("smallCoreDataNum", "Elements on a small core."),
        Field("bigCoreDataNum", "Elements on a big core, which takes one 32-byte block more."),
        Field("finalBigTileNum", "Tiles on a big core."),
        Field("finalSmallTileNum", "Tiles on a small core."),
        Field("tileDataNum", "Elements in a full tile."),
        Field("smallTailDataNum", "Elements in a small core's last tile."),
        Field("bigTailDataNum", "Elements in a big core's last tile."),
        Field("tailBlockNum", "How many of the first cores are big."),
        Field("bufferNum", "Buffers for each tensor; a constant in the tutorials."),
    ),
    tiling=tiling,
    kernel=kernel,
    definition=lambda case, x1, x2: x1 + x2,
    sources=lambda case, at: {"x1": at, "x2": at},
    examples={
        name: {"dtype": "float16", "inputs": {"x1": [total]}, "attrs": {"tile": 3200}, "cores": 8}
        for name, total in (
            ("Tail tiles and tail cores", 258112),
            ("An even split", 256000),
            ("Tail tiles", 260096),
            ("Tail cores", 256064),
        )
    }
    | {
        "660 elements: runs past the end": {
            "dtype": "float16",
            "inputs": {"x1": [660]},
            "attrs": {"buffers": 1},
            "cores": 4,
            "ub_bytes": 768,
        }
    },
)
