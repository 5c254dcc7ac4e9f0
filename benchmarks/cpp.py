"""The operator of `tilescope new --cpp`. Its work is spread over processes, so these are wall-clock times."""

import contextlib
import io
import os
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np

import tilescope
import tilescope.figures
from benchmarks.measure import afresh, table
from tilescope.cli import main

_REPEATS = 15
_LARGE = 2**22
_TINY_UB, _TINY_TILE = 192, 8  # bytes, and the elements of a tile then, which makes three transfers


def _seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def _median(work: Callable[[], object]) -> float:
    work()
    return statistics.median(_seconds(work) for _ in range(_REPEATS))


def _case(folder: str, size: int) -> dict[str, object]:
    return {"op": Path(folder).name, "inputs": {"x": [size], "y": [size]}}


def _change(file: Path, old: str, new: str) -> None:
    file.write_text(file.read_text().replace(old, new))


def pictures(folder: str) -> list[float]:
    """The first, and one after a save that changes host and kernel."""

    def picture() -> None:
        plan = tilescope.plan(_case(folder, 300_300))
        tilescope.figures.per_core(plan), tilescope.figures.per_tile(plan), tilescope.check(plan)

    first = _seconds(partial(tilescope.load_operators, folder)) + _seconds(picture)
    _change(next(Path(folder).glob("op_kernel/*.h")), "#endif", "constexpr int SAVED = 1;\n#endif")
    return [first, _seconds(picture)]


def small_check(folder: str) -> str:
    tilescope.load_operators(folder)
    sizes = iter(range(1000, 2000))  # a new case each time, so that no tiling is remembered
    return f"{1000 * _median(lambda: tilescope.check(tilescope.plan(_case(folder, next(sizes))))):.0f} ms"


def against_numpy(folder: str, is_given: bool) -> str:
    tilescope.load_operators(folder)
    x, y = np.random.default_rng(0).random((2, _LARGE), np.float32)
    if is_given:
        ours = _median(lambda: tilescope.run(_case(folder, _LARGE), data={"x": x, "y": y}).faults)
    else:
        ours = _median(lambda: tilescope.check(tilescope.plan(_case(folder, _LARGE))))
    return f"{1000 * ours:.0f} ms, {ours / _median(partial(np.add, x, y)):.0f} times NumPy"


def hunted(folder: str, seconds: int) -> str:
    tilescope.load_operators(folder)
    return f"{tilescope.hunt(Path(folder).name, seconds=seconds, tries=10**6).tries:,}"


def memory(folder: str, is_checked: bool) -> str:
    tilescope.load_operators(folder)
    run = tilescope.run(_case(folder, _TINY_TILE * (10**6 // 3 + 1)) | {"ub_bytes": _TINY_UB})
    _ = run.faults if is_checked else None
    assert run.plan.stats.transfers >= 10**6
    children = [pid for task in Path("/proc/self/task").glob("*/children") for pid in task.read_text().split()]
    return f"{_peak_gigabytes('self'):.2f} GB, and {sum(map(_peak_gigabytes, children)):.2f} GB in its workers"


def _peak_gigabytes(pid: str) -> float:
    return int(Path("/proc", pid, "status").read_text().partition("VmHWM:")[2].split()[0]) * 1024 / 1e9


def suggested(folder: str) -> str:
    host = next(Path(folder).glob("op_host/*.cpp"))
    _change(host, "MOST_TILE_BYTES = 8192;", "MOST_TILE_BYTES = 256;\nconstexpr uint64_t CORES = 8;")
    _change(host, "platform.GetCoreNumAiv()", "CORES")
    tilescope.load_operators(folder)
    return f"{_seconds(partial(tilescope.suggest, _case(folder, 2**20))):.1f} s"


def _rows(scratch: str) -> Iterator[tuple[str, str]]:
    def starter(name: str) -> str:
        with contextlib.redirect_stdout(io.StringIO()):
            main(["new", folder := str(Path(scratch, name)), "--cpp"])
        return folder

    yield "First picture, with an empty cache", f"{afresh(pictures, starter('cold'))[0]:.1f} s"
    first, saved = afresh(pictures, add := starter("add"))
    yield "First picture, once the runtime is built", f"{first:.1f} s"
    yield "Picture after a save that changes host and kernel", f"{saved:.1f} s"
    yield "`check` of about 1,000 elements", afresh(small_check, add)
    yield "`run(...).faults` on 2^22 given float32s", afresh(against_numpy, add, True)
    yield "`check` of that size", afresh(against_numpy, add, False)
    afresh(hunted, add, 2)  # for its builds
    yield "Cases that a hunt tries with `seconds=10`", afresh(hunted, add, 10)
    yield "Peak memory of a run of a million transfers", afresh(memory, add, False)
    yield "The same with every check", afresh(memory, add, True)
    yield "`suggest`, for 8 fixed cores and tiles of 256 B", afresh(suggested, starter("slow"))


def report() -> list[str]:
    with tempfile.TemporaryDirectory() as scratch, mock.patch.dict(os.environ, TILESCOPE_CACHE=scratch):
        return table(("Work", "Result"), _rows(scratch))
