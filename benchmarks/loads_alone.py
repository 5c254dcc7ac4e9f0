"""A kernel that only loads, as CANN's DataCopy example does, for timing.py to estimate."""

from tilescope.authoring import Array, Attr, Buffer, Case, Launch, Operator, Program, TileIO, Tiling, Why, ceil_div


def tiling(case: Case, why: Why) -> Tiling:
    rows, width = case.inputs["x"]
    return Tiling(case.cores, {"rows": rows // case.cores, "width": width, **case.attrs})


def kernel(launch: Launch) -> Program:
    """Nothing waits for the data, so a core's loads are one statement, issued back to back."""
    rows, width, bursts, length = (launch.tiling[name] for name in ("rows", "width", "bursts", "length"))

    def tile(io: TileIO, core: Array) -> None:
        sizes = (ceil_div(rows, bursts), ceil_div(width, length), bursts, length)
        io.load_nd("x", core * rows * width, sizes, (bursts * width, length, width, 1), call_loops=2)

    return Program([Buffer("x", bursts * length * launch.itemsize)], lambda core: [range(core, core + 1)], tile)


LOADS_ALONE = Operator(
    name="loads_alone",
    attrs=(Attr("bursts", "int", 1), Attr("length", "int", 64)),
    tiling=tiling,
    kernel=kernel,
    definition=lambda case, x: x,
    examples={"Rows": {"inputs": {"x": [12288, 12288]}}},
)
