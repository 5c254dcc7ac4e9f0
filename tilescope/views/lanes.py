"""Which lanes of a vector function's store are on, and which thread of a launch moves which element."""

from dataclasses import dataclass

import numpy as np

from tilescope.base import words
from tilescope.base.arithmetic import Array, ceil_div
from tilescope.base.translation import tr
from tilescope.schedule.protocol import Schedule

REGISTER_BYTES = 256
OFF, UNPLACED = np.iinfo(np.int64).min, np.iinfo(np.int64).min + 1
_MOST_STEPS = 12


@dataclass(frozen=True)
class LaneMap:
    title: str
    sentence: str
    of_threads: bool
    holder: str  # the tensor or the buffer
    steps: list[int]  # those that are shown: all, or the first and the last few
    elements: Array  # [step, lane]: the flat index of the element, or OFF, or UNPLACED


def lane_maps(schedule: Schedule, runs: Array) -> list[LaneMap]:
    """One for each line and its tensor or buffer. `runs` are one event's, as `Schedule.lanes` gives them."""
    keys = dict.fromkeys(runs[["site", "tensor", "buffer"]].tolist())
    return [
        _of_line(schedule, runs[(runs["site"] == site) & (runs["tensor"] == tensor) & (runs["buffer"] == buffer)])
        for site, tensor, buffer in keys
    ]


def _of_line(schedule: Schedule, runs: Array) -> LaneMap:
    first, is_whole = runs[0], bool(runs["steps"].all())
    holder = schedule.buffers[first["buffer"]].name if first["buffer"] >= 0 else "UB"
    size = max(int(first["size"]), 1)
    if first["tensor"] >= 0:
        holder, size = schedule.names[first["tensor"]], int(schedule.itemsizes[first["tensor"]])
    runs = runs[runs["steps"] > 0]
    count = int((runs["step"] + runs["steps"]).max())
    steps = _shown(count) if is_whole else np.unique(runs["step"])[:_MOST_STEPS].tolist()
    elements = np.full((len(steps), first["width"]), OFF)
    for row, step in enumerate(steps):
        for run in runs[(runs["step"] <= step) & (step < runs["step"] + runs["steps"])]:
            places = run["offset"] + (step - run["step"]) * run["step_stride"] + np.arange(run["lanes"]) * run["stride"]
            elements[row, run["lane"] : run["lane"] + run["lanes"]] = places // size if run["size"] else UNPLACED
    site = schedule.sites[first["site"]]
    line = (site.within or site.source or "").rpartition("/")[2]
    if not first["of_threads"]:
        title = tr("Lanes stored to {holder}, at {line}", holder=holder, line=line)
    elif first["writes"]:
        title = tr("Threads that write {holder}, at {line}", holder=holder, line=line)
    else:
        title = tr("Threads that read {holder}, at {line}", holder=holder, line=line)
    sentence = _told(bool(first["of_threads"]), count, elements[-1])
    if not is_whole:
        sentence = tr("The pattern is irregular, so only its beginning was recorded.")
    return LaneMap(title, sentence, bool(first["of_threads"]), holder, steps, elements)


def masked_tail(holder: str, count: int, itemsize: int) -> LaneMap:
    """What UpdateMask makes of a count."""
    width = REGISTER_BYTES // itemsize
    steps = _shown(repeats := max(ceil_div(count, width), 1))
    elements = np.add.outer(np.array(steps) * width, np.arange(width))
    elements[elements >= count] = OFF
    title = tr("The last tile, {elements}, in registers", elements=words.count(count, "element"))
    return LaneMap(title, _told(False, repeats, elements[-1]), False, holder, steps, elements)


def _shown(count: int) -> list[int]:
    half = _MOST_STEPS // 2
    return list(range(count)) if count <= _MOST_STEPS else [*range(half), *range(count - half, count)]


def _told(of_threads: bool, count: int, last: Array) -> str:
    numbers = {"count": count, "on": int((last != OFF).sum()), "width": len(last)}
    if of_threads:
        return tr("Steps: {count:,}. In the last, {on:,} of {width:,} threads take part.", **numbers)
    return tr("Repeats: {count:,}. In the last, the mask has {on:,} of {width:,} lanes on.", **numbers)
