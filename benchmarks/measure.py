"""Timing, fresh processes and tables."""

import json
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable, Iterable, Sequence
from typing import Any


def cpu_seconds(*works: Callable[[], object], repeats: int = 5) -> list[float]:
    """The least CPU time of each, taken in turns so that they meet the same machine."""
    best = [float("inf")] * len(works)
    for _ in range(repeats):
        for index, work in enumerate(works):
            start = time.process_time()
            work()
            best[index] = min(best[index], time.process_time() - start)
    return best


def peak_megabytes(work: Callable[[], object]) -> float:
    """The most that Python and NumPy hold during the work, beyond what they held before."""
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def afresh(function: Callable[..., object], *arguments: object) -> Any:
    """Call a module's function in a process of its own, where no earlier case has warmed the allocator or a cache."""
    call = f"import json, sys; from {function.__module__} import {function.__name__} as function; "
    call += "print(json.dumps(function(*json.loads(sys.argv[1]))))"
    done = subprocess.run([sys.executable, "-c", call, json.dumps(arguments)], stdout=subprocess.PIPE, check=True)
    return json.loads(done.stdout)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> list[str]:
    return ["| " + " | ".join(map(str, row)) + " |" for row in (header, ["---"] * len(header), *rows)]
