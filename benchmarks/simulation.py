"""Simulation against the whole-array NumPy expression."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import tilescope
from benchmarks.measure import afresh, cpu_seconds, peak_megabytes, table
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


def _pairs() -> list[list[Case]]:
    """Each case, and an odd neighbour."""
    prelu = [[16, 64, 128, 128], [17, 63, 127, 129]]
    return [
        [Case("prelu", "float32", {"x": x}) for x in prelu],
        [Case("prelu", "float16", {"x": x}) for x in prelu],
        [Case("prelu", inputs={"x": x}) for x in ([65536, 16, 7], [65537, 17, 7])],
        [Case("minimum", inputs={"x1": x, "x2": x[1:]}) for x in ([4096, 4096], [4097, 4095])],
        [Case("round", inputs={"x": [n]}) for n in (2**24, 2**24 + 1)],
        [Case("fill", attrs={"dims": [n]}) for n in (2**24, 2**24 + 1)],
        [_upsample("NHWC", [8, 64, 64, 256], [128, 128]), _upsample("NHWC", [8, 63, 65, 255], [127, 129])],
        [_upsample("NCHW", [8, 256, 64, 64], [128, 128]), _upsample("NCHW", [8, 255, 63, 65], [127, 129])],
    ]


def _simulate(case: Case, data: dict[str, Array]) -> object:
    return tilescope.run(tilescope.plan(case), data=data).output


def _measured(given: dict[str, Any]) -> dict[str, float]:
    case = Case.from_dict(given)
    data = Inputs(case).whole()
    simulate = partial(_simulate, case, data)
    (ours,) = cpu_seconds(simulate)  # before NumPy's large temporaries, which would change how memory is handed out
    (numpy,) = cpu_seconds(partial(_NUMPY[case.op], case, *data.values()))
    (checking,) = cpu_seconds(lambda: tilescope.run(tilescope.plan(case)).faults, repeats=1)
    beyond = peak_megabytes(simulate) - case.sizes["y"] * case.itemsize / 1e6
    return {"numpy": numpy, "ratio": ours / numpy, "checking": checking, "beyond": beyond}


def _row(case: Case, odd: Case) -> list[str]:
    first, second = (afresh(_measured, one.to_dict()) for one in (case, odd))
    ratios = [f"{first['ratio']:.2f}", f"{second['ratio']:.2f}"]
    memory = max(first["beyond"], second["beyond"])
    return [str(case), f"{1000 * first['numpy']:.0f} ms", *ratios, f"{memory:.0f} MB", f"{first['checking']:.2f} s"]


def report() -> list[str]:
    header = ("Case", "NumPy", "Ratio", "Odd neighbour", "Extra memory", "Value checks")
    return table(header, (_row(*pair) for pair in _pairs()))
