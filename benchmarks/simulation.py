"""Simulation against the whole-array NumPy expression."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

import tilescope
from benchmarks.measure import cpu_seconds, peak_megabytes, table
from tilescope import Case
from tilescope.base.arithmetic import Array
from tilescope.values.inputs import Inputs


def _prelu(case: Case, x: Array, weight: Array) -> object:
    return np.maximum(x, 0) + np.minimum(x, 0) * weight.reshape(-1, *[1] * (x.ndim - 2))


def _two_takes(case: Case, x: Array) -> object:
    axis = 2 if case.attrs["format"] == "NCHW" else 1
    rows, columns = (np.arange(n) * x.shape[axis + i] // n for i, n in enumerate(case.attrs["output_size"]))
    return x.take(columns, axis + 1).take(rows, axis)


_NUMPY: dict[str, Callable[..., object]] = {
    "prelu": _prelu,
    "minimum": lambda case, x1, x2: np.minimum(x1, x2),
    "round": lambda case, x: np.rint(x),
    "fill": lambda case: np.full(case.attrs["dims"], 1, np.float32),
    "upsample_nearest": _two_takes,
}


def _upsample(layout: str, x: list[int], size: list[int]) -> Case:
    return Case("upsample_nearest", inputs={"x": x}, attrs={"format": layout, "output_size": size})


def _targets() -> Iterator[tuple[Case, float]]:
    """Each case, then an odd neighbour."""
    for dtype, target in (("float32", 1.5), ("float16", 1.0)):
        yield from ((Case("prelu", dtype, {"x": x}), target) for x in ([16, 64, 128, 128], [17, 63, 127, 129]))
    yield from ((Case("prelu", inputs={"x": x}), 4) for x in ([65536, 16, 7], [65537, 17, 7]))
    for rows, columns in ((4096, 4096), (4097, 4095)):
        yield Case("minimum", inputs={"x1": [rows, columns], "x2": [columns]}), 3
    yield from ((Case("round", inputs={"x": [n]}), 3) for n in (2**24, 2**24 + 1))
    yield from ((Case("fill", attrs={"dims": [n]}), 3) for n in (2**24, 2**24 + 1))
    yield _upsample("NHWC", [8, 64, 64, 256], [128, 128]), 4
    yield _upsample("NHWC", [8, 63, 65, 255], [127, 129]), 4
    yield _upsample("NCHW", [8, 256, 64, 64], [128, 128]), 5
    yield _upsample("NCHW", [8, 255, 63, 65], [127, 129]), 5


def _simulate(case: Case, data: dict[str, Array]) -> object:
    return tilescope.run(tilescope.plan(case), data=data).output


def _row(case: Case, target: float) -> list[str]:
    data = Inputs(case).whole()
    simulate = partial(_simulate, case, data)
    numpy, ours = cpu_seconds(partial(_NUMPY[case.op], case, *data.values()), simulate)
    (checking,) = cpu_seconds(lambda: tilescope.run(tilescope.plan(case)).faults, repeats=1)
    beyond = peak_megabytes(simulate) - case.sizes["y"] * case.itemsize / 1e6
    times = [f"{1000 * numpy:.0f} ms", f"{1000 * ours:.0f} ms", f"{ours / numpy:.2f}", f"{target}"]
    return [str(case), *times, f"{beyond:.0f} MB", f"{checking:.2f} s"]


def _growth(make: Callable[[int], Case], size: int) -> list[str]:
    cases = make(size), make(10 * size)
    small, large = cpu_seconds(*(partial(_simulate, case, Inputs(case).whole()) for case in cases))
    return [str(cases[0]), f"{large / small:.1f}"]


def report() -> list[str]:
    header = ("Case", "NumPy", "Tilescope", "Ratio", "Target", "Memory beyond the tensors", "All value checks")
    growing: list[tuple[Callable[[int], Case], int]] = [
        (lambda n: Case("prelu", inputs={"x": [n, 64, 128, 128]}), 6),
        (lambda n: Case("prelu", inputs={"x": [n, 16, 7]}), 16384),
        (lambda n: Case("minimum", inputs={"x1": [n, 4096], "x2": [4096]}), 1600),
        (lambda n: Case("round", inputs={"x": [n]}), 6_500_000),
        (lambda n: Case("fill", attrs={"dims": [n]}), 6_500_000),
        (lambda n: _upsample("NHWC", [n, 64, 64, 256], [128, 128]), 1),
        (lambda n: _upsample("NCHW", [n, 256, 64, 64], [128, 128]), 1),
    ]
    growth = table(("From", "Time for ten times the elements (target: 12)"), (_growth(*one) for one in growing))
    return [*table(header, (_row(*target) for target in _targets())), "", *growth]
