"""The operator of `tilescope new --cpp`. Its work is spread over processes, so these are wall-clock times."""

import contextlib
import io
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.measure import table

_REPEATS = 15


def _seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def _median(work: Callable[[], object]) -> float:
    return statistics.median(_seconds(work) for _ in range(_REPEATS))


def _case(name: str, size: int) -> dict[str, object]:
    return {"op": name, "inputs": {"x": [size], "y": [size]}}


def _measure(part: str, folder: Path) -> list[float]:
    """Runs in a process of its own."""
    import tilescope
    import tilescope.figures

    def picture() -> None:
        plan = tilescope.plan(_case(folder.name, 300_300))
        tilescope.figures.per_core(plan), tilescope.figures.per_tile(plan), tilescope.check(plan)

    if part == "picture":
        first = _seconds(lambda: tilescope.load_operators(folder)) + _seconds(picture)
        header = next(folder.glob("op_kernel/*.h"))
        header.write_text(header.read_text() + "constexpr int SAVED = 1;\n")  # so that both sides are built again
        return [first, _seconds(picture)]
    tilescope.load_operators(folder)
    if part == "small":
        sizes = iter(range(1000, 2000))  # a new case each time, so that no tiling is remembered
        checked = partial(_median, lambda: tilescope.check(tilescope.plan(_case(folder.name, next(sizes)))))
        with_definition = checked()
        folder.with_suffix(".tilescope.py").unlink()
        return [checked(), with_definition]
    x, y = np.random.default_rng(0).random((2, 2**22), np.float32)
    run = _median(lambda: tilescope.run(tilescope.plan(_case(folder.name, x.size)), data={"x": x, "y": y}).output)
    return [run, _median(partial(np.add, x, y))]


def report() -> list[str]:
    from tilescope.cli import main

    with tempfile.TemporaryDirectory() as scratch:

        def fresh(part: str, name: str) -> list[float]:
            with contextlib.redirect_stdout(io.StringIO()):
                main(["new", str(folder := Path(scratch, name)), "--cpp"])
            command = [sys.executable, "-m", "benchmarks.native", part, str(folder)]
            done = subprocess.run(command, env=os.environ | {"TILESCOPE_CACHE": scratch}, stdout=subprocess.PIPE)
            return list(json.loads(done.stdout))

        cold, _ = fresh("picture", "cold")
        first, saved = fresh("picture", "warm")
        small, probed = fresh("small", "small")
        large, plain = fresh("large", "large")
    rows = [
        ("First picture, with an empty cache", f"{cold:.1f} s", ""),
        ("First picture, once the runtime is built", f"{first:.1f} s", "3 s"),
        ("Picture after a save that changes host and kernel", f"{saved:.1f} s", "2 s"),
        ("Check about 1,000 elements, on two other budgets too", f"{1000 * small:.1f} ms", "10 ms"),
        ("The same with a definition, on five kinds of probe", f"{1000 * probed:.1f} ms", "10 ms"),
        ("Run 2^22 float32 elements", f"{1000 * large:.0f} ms, {large / plain:.0f} times NumPy", "5 times"),
    ]
    return table(("A C++ Add", "Result", "Target"), rows)


if __name__ == "__main__":
    print(json.dumps(_measure(sys.argv[1], Path(sys.argv[2]))))
