"""Prints the cost model against every published timing. docs/timing.md gives the range of each table."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import tilescope
from tilescope.base.chips import find_chip
from tilescope.cost import Estimate, estimate
from tilescope.cost.rates import rates_of

A2, A950 = "910B1", "950PR_9589"
# Cores (None for all), elements a tile, buffers, and the published µs. The last row's inputs bypass L2.
ADD = {
    A2: ((1, 4096, 1, 6909.6), (None, 4096, 1, 306.58), (None, 16384, 1, 268.5), (None, 16384, 2, 264.02),
         (None, 16384, 2, 187.68)),
    A950: ((1, 4096, 1, 8924.0), (None, 4096, 1, 310.49), (None, 21760, 1, 251.68), (None, 21760, 2, 247.67),
           (None, 21760, 2, 182.04)),
}  # fmt: skip
LANES = ("load", "vector", "store")
ADD_BUSY = ((6208.8, 761.7, 2613.2), (215.5, 15.9, 54.3), (184.4, 12.8, 57.4), (250.5, 12.8, 85.0), (176, 12.8, 160.3))
# Row length, bursts, bytes a burst, and the published µs on each chip.
LOADS = (
    (12288, 1, 128, 564.84, 884.06),
    (12288, 64, 128, 233.54, 208.64),
    (12288, 64, 2048, 215.82, 188.52),
    (12287, 64, 2048, 275.3, 192.07),
)
PROFILED: Sequence[tuple[str, dict[str, Any], float]] = (
    ("ZerosLike float32 [232138240]", {"op": "zeros_like", "inputs": {"x": [232138240]}}, 496.85),
    ("OnesLike float32 [1,1024,1024]", {"op": "ones_like", "inputs": {"x": [1, 1024, 1024]}}, 7.96),
    ("Add float16 [1024,4,12288]", {"op": "textbook_add", "dtype": "fp16", "inputs": {"x1": [1024, 4, 12288]}}, 220.6),
    ("Mul by a scalar, float32 [4096,9216]", {"op": "mul", "inputs": {"x1": [4096, 9216], "x2": [1]}}, 160.82),
    ("Mul by a scalar, float32 [4096,4096]", {"op": "mul", "inputs": {"x1": [4096, 4096], "x2": [1]}}, 27.46),
    ("Relu float32 [32,64,55,55]", {"op": "relu", "inputs": {"x": [32, 64, 55, 55]}}, 15.5),
    *(
        (f"At most 4 KiB a core, on {n}", {"op": "textbook_add", "inputs": {"x1": [1024 * n]}, "cores": n}, measured)
        for n, measured in ((1, 1.4), (4, 1.8), (12, 1.9), (23, 4.4))
    ),
)
KIB = (1, 2, 4, 8, 16, 32, 64)
GIB_PER_SECOND = {
    (A2, "load"): (7.3, 13.5, 23.6, 42.7, 68.0, 77.2, 77.0),
    (A2, "store"): (11.4, 22.1, 37.9, 57.8, 86.8, 108.4, 110.7),
    ("910B3", "load"): (7.9, 15.9, 28.9, 57.4, 91.6, 113.4, 147.1),
    (A950, "load"): (7.3, 14.5, 28.9, 57.5, 93.7, 93.6),
    (A950, "store"): (5.7, 11.3, 21.1, 39.5, 72.8, 72.9),
}


def add(soc: str, cores: int | None, tile: int, buffers: int) -> Estimate:
    case = tilescope.Case("textbook_add", "float16", {"x1": [8192, 8192]}, {"tile": tile, "buffers": buffers}, soc=soc)
    # The published double-buffered tiles take a little more UB than CANN offers an operator.
    return estimate(tilescope.plan(case.replace(soc=soc, cores=cores, ub_bytes={A2: 196608, A950: 262144}[soc])))


def _error(model: float, measured: float) -> str:
    error = round(100 * (model / measured - 1))
    return f"**{error:+}%**" if abs(error) > 25 else f"{error:+}%"


def _compared(model: float, measured: float) -> tuple[str, str, str]:
    return f"{measured:g}", f"{model:.1f}", _error(model, measured)


def _add_rows() -> Iterator[Sequence[object]]:
    for soc, rows in ADD.items():
        for number, (cores, tile, buffers, measured) in enumerate(rows, 1):
            made = add(soc, cores, tile, buffers)
            note = ", inputs bypass L2" * (number == len(rows))
            setup = soc, number, len(made.finishes), tile, f"{buffers}{note}"
            yield *setup, *_compared(made.microseconds, measured), made.limit


def _busy_rows() -> Iterator[Sequence[object]]:
    for number, ((cores, tile, buffers, _), published) in enumerate(zip(ADD[A2], ADD_BUSY, strict=True), 1):
        lanes = zip(map(add(A2, cores, tile, buffers).busy.__getitem__, LANES), published, strict=True)
        yield number, *("{} / {} ({})".format(*_compared(busy.mean(), measured)) for busy, measured in lanes)


def _load_rows() -> Iterator[Sequence[object]]:
    tilescope.load_operators(Path(__file__).with_name("loads_alone.py"))
    for column, soc in enumerate((A2, A950)):
        for width, bursts, n_bytes, *measured in LOADS:
            attrs = {"bursts": bursts, "length": n_bytes // 2}
            made = tilescope.plan(tilescope.Case("loads_alone", "float16", {"x": [12288, width]}, attrs, soc=soc))
            yield soc, width, f"{bursts} × {n_bytes}", *_compared(estimate(made).microseconds, measured[column])


def _profiled_rows() -> Iterator[Sequence[object]]:
    for name, case, measured in PROFILED:
        yield name, f"`{case['op']}`", *_compared(estimate(tilescope.plan(case | {"soc": A2})).microseconds, measured)
    streaming = tilescope.plan({"op": "textbook_add", "inputs": {"x1": [2**28]}, "soc": "910B3"})
    gigabytes_per_second = streaming.stats.bytes_moved / estimate(streaming).microseconds / 1000
    yield "Streaming on a 40-core part, in GB/s", "`textbook_add` on 910B3", *_compared(gigabytes_per_second, 750)


def _bandwidth_rows() -> Iterator[Sequence[object]]:
    for (soc, lane), published in GIB_PER_SECOND.items():
        latency, rate = getattr(rates_of(find_chip(soc)), lane)
        model = (kib * 1024 / (latency + kib * 1024 / rate) * 1e9 / 2**30 for kib in KIB)
        cells = [f"{theirs:g} ({_error(ours, theirs)})" for ours, theirs in zip(model, published, strict=False)]
        yield f"{soc} {lane}", *cells, *[""] * (len(KIB) - len(cells))


def _table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in (header, ["---"] * len(header), *rows))


def tables() -> list[str]:
    compared = ("Measured", "Model", "Error")
    return [
        _table(("Chip", "Row", "Cores", "Tile", "Buffers", *compared, "Limit"), _add_rows()),
        _table(("Row", "Load (MTE2)", "Vector", "Store (MTE3)"), _busy_rows()),
        _table(("Chip", "N", "Bursts × bytes", *compared), _load_rows()),
        _table(("Kernel", "Stand-in", *compared), _profiled_rows()),
        _table(("KiB", *KIB), _bandwidth_rows()),
    ]


if __name__ == "__main__":
    print("\n\n".join(tables()))
