"""What it costs to run and record a plain kernel: for each event, and against NumPy."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import tilescope
from benchmarks.measure import afresh, cpu_seconds, table
from tilescope.authoring import Array
from tilescope.cli import starter

_SIDE = 2**11


def _softmax(x: Array) -> object:
    powers = np.exp(x - x.max(axis=-1, keepdims=True))
    return powers / powers.sum(axis=-1, keepdims=True)


def _rms_norm(x: Array, gamma: Array) -> object:
    return x * (1 / np.sqrt((x * x).mean(axis=-1, keepdims=True) + 1e-6)) * gamma


_NUMPY: dict[str, Callable[..., object]] = {
    "my_op": lambda x: 2 * x + 1,
    "textbook_sum": np.sum,
    "textbook_softmax": _softmax,
    "textbook_rms_norm": _rms_norm,
    "textbook_transpose": lambda x: x.T.copy(),
}


def _load_starter() -> None:
    """What `tilescope new` writes, but with tiles that fill UB."""
    with tempfile.TemporaryDirectory() as folder:
        text = Path(starter.__file__).read_text(encoding="utf-8")
        Path(folder, "my_op.py").write_text(text.replace("16384", "case.ub_bytes"), encoding="utf-8")
        tilescope.load_operators(Path(folder, "my_op.py"))


def _data(case: dict[str, Any]) -> dict[str, Array]:
    if case["op"] == "my_op":
        _load_starter()
    shapes = tilescope.plan(case).case.inputs
    return {name: np.random.default_rng(0).random(shape, np.float32) for name, shape in shapes.items()}


def per_event(op: str) -> float:
    """In tiles so small that the arithmetic costs nothing."""
    case = {"op": op, "inputs": {"x": [512, 512]}, "ub_bytes": 1024}
    data = _data(case)
    (seconds,) = cpu_seconds(lambda: tilescope.plan(case).kernel.run(data), repeats=3)
    return 1e6 * seconds / len(tilescope.plan(case).schedule.summary.kind)


def against_numpy(op: str) -> list[float]:
    """One run and its recording; then `tilescope.run`, which also copies the inputs and groups events into tiles."""
    case = {"op": op, "inputs": {"x": [_SIDE, _SIDE]}}
    data = _data(case)
    return cpu_seconds(
        lambda: _NUMPY[op](*data.values()),
        lambda: tilescope.plan(case).kernel.run(data),
        lambda: tilescope.run(case, data).output,
    )


def report() -> list[str]:
    rows = []
    for op in _NUMPY:
        numpy, *ours = afresh(against_numpy, op)
        times = [f"{1000 * seconds:.0f} ms, {seconds / numpy:.1f} times" for seconds in ours]
        rows.append(
            (op.replace("my_op", "2x + 1"), f"{afresh(per_event, op):.0f} µs", f"{1000 * numpy:.1f} ms", *times)
        )
    header = "Kernel", "An event", "NumPy on 2^22", "Recording", "`tilescope.run`"
    return table(header, rows)
