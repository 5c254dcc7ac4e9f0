"""The 64 by 64 map, and how soon a hunt has a minimal case of each known fault, over several seeds."""

import statistics
from functools import partial

import tilescope
from benchmarks.measure import afresh, cpu_seconds, table
from tilescope.search.sweep.points import DETAILS, Detail

_MAPPED = {"op": "prelu", "inputs": {"x": [8, 64, 56]}}
_RANGES = {"C": "1..4096", "L": "1..4096"}
_SEEDS = range(10)
_TRIES = 300
_KNOWN = {"upsample_nearest": ("wrong_output", "read_out_of_bounds"), "prelu": ("oversized_padding",)}


def _map_row(detail: Detail) -> list[str]:
    (seconds,) = cpu_seconds(partial(tilescope.sweep, _MAPPED, _RANGES, detail=detail), repeats=1)
    return [f"PReLU, 64 by 64 map of {detail}", f"{seconds:.1f} s"]


def _hunt_rows(op: str, names: tuple[str, ...]) -> list[list[str]]:
    hunts = [tilescope.hunt(op, seed=seed, tries=_TRIES) for seed in _SEEDS]
    rows = []
    for name in names:
        each = ([find.seconds for find in hunt.faults if find.name == name and find.minimal] for hunt in hunts)
        times = [min(seconds) for seconds in each if seconds]
        took = f"median {statistics.median(times):.1f} s, slowest {max(times):.1f} s" if times else "not found"
        title = f"Hunt in {tilescope.operators()[op].label}: a minimal `{name}`"
        rows.append([f"{title}, found with {len(times)} of {len(hunts)} seeds", took])
    return rows


def report() -> list[str]:
    hunts = [row for op, names in _KNOWN.items() for row in afresh(_hunt_rows, op, names)]
    return table(("Search", "Time"), [afresh(_map_row, detail) for detail in DETAILS] + hunts)
