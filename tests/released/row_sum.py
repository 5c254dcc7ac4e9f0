from tilescope.authoring import Buffer, Operator, Program, Rejected, Tiling, deal, round_up


def tiling(case, why):
    if len(case.inputs["x"]) != 2 or 0 in case.inputs["x"]:
        raise Rejected("x is a matrix with at least one element.", "x")
    rows, width = case.inputs["x"]
    if not why.ask("Does a row fit UB?", round_up(width * case.itemsize, 32) + 32 <= case.ub_bytes):
        raise Rejected("A row must fit UB.", "x")
    cores = min(case.cores, rows)
    return Tiling(cores, {"width": width, "each": rows // cores, "extra": rows % cores})


def kernel(launch):
    width, each, extra = (launch.tiling[name] for name in ("width", "each", "extra"))

    def tile(io, row):
        x = io.load("x", row * width, width)
        io.store("y", row, 1, lambda x: x.sum(axis=1, keepdims=True), x.whole())

    buffers = [Buffer("x", round_up(width * launch.itemsize, 32)), Buffer("y", 32)]
    return Program(buffers, lambda core: [deal(core, each, extra)], tile)


ROW_SUM = Operator(
    name="row_sum",
    dtypes=["float32", "int32"],
    tiling=tiling,
    kernel=kernel,
    output_shape=lambda case: case.inputs["x"][:1],
    definition=lambda case, x: x.sum(axis=1),
    examples={"A matrix": {"inputs": {"x": [100, 300]}}},
)
