"""A matrix product on the Cube cores. They share C, and each of its base blocks steps along K through L1 and L0."""

import numpy as np

from tilescope.authoring import (
    Attr,
    BlockProduct,
    Case,
    Field,
    Input,
    Launch,
    Operator,
    Output,
    Rejected,
    Stage,
    Tiling,
    Why,
    ceil_div,
    counted_matmul,
    round_down,
    round_up,
)  # fmt: skip

FRACTAL = 16  # Cube works on squares of this side
USUAL_M, USUAL_N = 128, 256  # the sums of such a block fill A2's L0C
LEAST_SIDE = 64  # a smaller share would cost more in loads than another core saves
LOAD_COST = 64  # multiply-adds take about as long as loading one element
MOST_SIDE = 4080  # Mmad takes 4,095; this is the most in whole fractals


def sizes(case: Case) -> tuple[int, int, int]:
    for name, axes in (("a", "[M, K]"), ("b", "[K, N]")):
        if len(case.inputs[name]) != 2 or case.sizes[name] == 0:
            raise Rejected(f"{name} is a matrix {axes} with at least one element.", name)
    (m, k), (rows, n) = case.inputs["a"], case.inputs["b"]
    if rows != k:
        raise Rejected(f"a has {k:,} columns and b has {rows:,} rows, but both are K.", "b")
    return m, n, k


def core_share(case: Case, why: Why) -> tuple[int, int]:
    """The rows and columns of C for each core. They are whole blocks if a block's size is asked for."""
    (m, n, _), cores = sizes(case), case.cube_cores

    def side(whole: int, parts: int, asked: int) -> int:
        return min(whole, max(round_up(ceil_div(whole, parts), asked or FRACTAL), asked or LEAST_SIDE))

    grids = ((down, cores // down) for down in range(cores, 0, -1))  # among equals, the wider share
    shares = [(side(m, down, case.attrs["base_m"]), side(n, across, case.attrs["base_n"])) for down, across in grids]
    rows, columns = min(shares, key=lambda share: share[0] * share[1] + LOAD_COST * sum(share))
    why.note(
        "How large is a core's share of C?",
        f"{rows:,} × {columns:,}",
        "the smallest and squarest that {cores:,} Cube cores allow",
        cores=cores,
    )
    return rows, columns


def base_block(case: Case, why: Why, rows: int, columns: int) -> tuple[int, int, int]:
    asked, room = case.attrs, case.cube_bytes
    sums = room["L0C"] // 4
    in_l0 = min(room["L0A"], room["L0B"]) // (2 * case.itemsize)  # elements in one of two halves
    longest = in_l0 // (asked["base_k"] or FRACTAL)

    def side(wanted: int, whole: int, most: int) -> int:
        """Unless one is wanted, the shortest that needs no more pieces than the longest would."""
        pieces = ceil_div(whole, max(FRACTAL, round_down(most, FRACTAL)))
        return min(wanted or round_up(ceil_div(whole, pieces), FRACTAL), round_up(whole, FRACTAL))

    base_m = side(asked["base_m"], rows, min(USUAL_M, longest, sums // (asked["base_n"] or FRACTAL)))
    base_n = side(asked["base_n"], columns, min(USUAL_N, longest, sums // base_m))
    why.note(
        "How large is a base block of C?",
        f"{base_m:,} × {base_n:,}",
        "as asked, or else as large as the share and L0C allow; L0C holds {sums:,} sums",
        sums=sums,
    )
    base_k = side(asked["base_k"], sizes(case)[2], in_l0 // max(base_m, base_n))
    why.note(
        "How deep is a step along K?",
        base_k,
        "as asked, or else what fits half of L0A and of L0B: {room:,} elements",
        room=in_l0,
    )
    return base_m, base_n, base_k


def cut(whole: int, piece: int) -> tuple[int, int]:
    """How many pieces there are, and how long the last is."""
    return ceil_div(whole, piece), (whole - 1) % piece + 1


def tiling(case: Case, why: Why) -> Tiling:
    m, n, k = sizes(case)
    for name, value in case.attrs.items():
        if value % FRACTAL or not 0 <= value <= MOST_SIDE:
            raise Rejected(
                f"{name} is a multiple of {FRACTAL} up to {MOST_SIDE:,}, or 0 to let the tiling choose.", name
            )
    share_m, share_n = core_share(case, why)
    (cores_m, tail_m), (cores_n, tail_n) = cut(m, share_m), cut(n, share_n)
    why.note(
        "How many Cube cores work?",
        cores_m * cores_n,
        "{rows:,} down, {columns:,} across",
        rows=cores_m,
        columns=cores_n,
    )
    base_m, base_n, base_k = base_block(case, why, share_m, share_n)
    steps, tail_k = cut(k, base_k)
    why.note("How many steps does a block take along K?", steps, "the last is {depth:,} deep", depth=tail_k)
    down = (cores_m - 1) * ceil_div(share_m, base_m) + ceil_div(tail_m, base_m)
    across = (cores_n - 1) * ceil_div(share_n, base_n) + ceil_div(tail_n, base_n)
    why.note("How often is each element of a read?", across, "once for each column of blocks")
    why.note("How often is each element of b read?", down, "once for each row of blocks")
    fields = {"N": n, "K": k, "coresM": cores_m, "coresN": cores_n, "singleCoreM": share_m, "singleCoreN": share_n}
    fields |= {"tailM": tail_m, "tailN": tail_n, "baseM": base_m, "baseN": base_n, "baseK": base_k}
    return Tiling(cores_m * cores_n, fields | {"kSteps": steps, "tailK": tail_k}, mode="base blocks")


@counted_matmul
def kernel(launch: Launch) -> BlockProduct:
    data = launch.tiling

    def share(core: int) -> tuple[range, range]:
        down, across = divmod(core, data["coresN"])
        row, column = down * data["singleCoreM"], across * data["singleCoreN"]
        rows = data["tailM"] if down == data["coresM"] - 1 else data["singleCoreM"]
        columns = data["tailN"] if across == data["coresN"] - 1 else data["singleCoreN"]
        return range(row, row + rows), range(column, column + columns)

    return BlockProduct(
        share=share,
        base_m=data["baseM"],
        base_n=data["baseN"],
        base_k=data["baseK"],
        k_steps=data["kSteps"],
        tail_k=data["tailK"],
        # In each step, a piece of A's strip and one of B's come from GM to L1, and go on to L0.
        load_a=Stage("a in L1", depth=2, tensor="a", stride=data["K"]),
        load_b=Stage("b in L1", depth=2, tensor="b", stride=data["N"]),
        move_a=Stage("a in L0A", depth=2),
        move_b=Stage("b in L0B", depth=2),
        # Their product is added to the block's sums, which stay in L0C until the last step.
        mmad=Stage("sums"),
        fixpipe=Stage("sums", tensor="c", stride=data["N"]),
    )


def shape_of_c(case: Case) -> tuple[int, int]:
    return sizes(case)[:2]


TEXTBOOK_MATMUL = Operator(
    name="textbook_matmul",
    title="Textbook Matmul",
    summary="A matrix product on the Cube cores, in base blocks that step along K.",
    group="Teaching",
    rank=15,
    inputs=[
        Input("a", "The left matrix, [M, K]."),
        Input("b", "The right matrix, [K, N].", follows=lambda shapes: shapes["a"][::-1]),
    ],
    outputs=[Output("c", "The product, [M, N].", shape_of_c, "float32")],
    attrs=[
        Attr("base_m", "int", 0, "Rows of a base block of C, a multiple of 16; 0 lets the tiling choose."),
        Attr("base_n", "int", 0, "Columns of a base block of C, a multiple of 16; 0 lets the tiling choose."),
        Attr("base_k", "int", 0, "Depth of a step along K, a multiple of 16; 0 lets the tiling choose."),
    ],
    dtypes=("float16", "bfloat16", "float32"),
    chip="910B2",
    fields=[
        Field("N", "Columns in b and c."),
        Field("K", "Columns in a, and rows in b."),
        Field("coresM", "Cores down C."),
        Field("coresN", "Cores across C."),
        Field("singleCoreM", "Rows of C in a core's share."),
        Field("singleCoreN", "Columns of C in a core's share."),
        Field("tailM", "Rows in the shares at the bottom of C."),
        Field("tailN", "Columns in the shares at the right of C."),
        Field("baseM", "Rows in a full base block."),
        Field("baseN", "Columns in a full base block."),
        Field("baseK", "Depth of a full step along K."),
        Field("kSteps", "Steps along K, the last included."),
        Field("tailK", "Depth of the last step."),
    ],
    tiling=tiling,
    kernel=kernel,
    definition=lambda case, a, b: a.astype(np.float64) @ b.astype(np.float64),
    tolerance={"float32": 2**-18},
    examples={
        "Tails on all three axes": {"dtype": "float16", "inputs": {"a": [500, 300], "b": [300, 1000]}, "cores": 12},
        "Small blocks": {
            "dtype": "float16",
            "inputs": {"a": [512, 256], "b": [256, 512]},
            "attrs": {"base_m": 32, "base_n": 32},
            "cores": 8,
        },
        "8192 cubed": {"dtype": "float16", "inputs": {"a": [8192, 8192], "b": [8192, 8192]}},
    },
)
