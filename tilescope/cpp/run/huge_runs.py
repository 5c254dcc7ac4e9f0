"""Runs a case that is too large for values: a few of its blocks, and their addresses only."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tilescope.base import effort, limits
from tilescope.base.arithmetic import Array
from tilescope.base.errors import TooLarge
from tilescope.cpp.run.launch import Launch, MadeUp, Outcome
from tilescope.cpp.run.process import Worker
from tilescope.cpp.run.worker import launch_in_worker
from tilescope.kernels.recorded.recording import LiveFault, Recording
from tilescope.model.tensors import Tensor
from tilescope.schedule.events import Kind

_QUICK_EVENTS = 2**19
_QUICK_SECONDS = 2  # made-up values may send a kernel round for ever
_UINT32 = 2**32


class _Wrap(NamedTuple):
    fault: LiveFault
    writes: bool


def without_values(worker: Worker, launch: Launch, tensors: Sequence[Tensor | None]) -> Outcome:
    """The first block and the last two are run alone, if all would make too many events. `tensors` are as declared."""
    count = launch.block_dim
    blocks = {0, max(0, count - 2), count - 1}
    launch = replace(launch, values=False, blocks=sorted(blocks))
    outcome = launch_in_worker(worker, launch)
    if outcome.needs_values:
        launch = replace(launch, made_up=MadeUp.ONES.value)
        outcome = _whatever_the_values(worker, launch)
    expected = len(outcome.recording.rows) * count // len(blocks)
    crossing = set(_crossing_blocks(outcome.recording, tensors, count)) - blocks
    if crossing and outcome.recording.finished and expected > _QUICK_EVENTS:
        outcome = _if_possible(worker, replace(launch, blocks=sorted(blocks | crossing))) or outcome
    wraps = list(_wraps(outcome.recording, tensors))
    is_worth_more = any(wrap.writes for wrap in wraps) and effort.kernel_seconds() >= limits.KERNEL_SECONDS
    most = limits.RECORDED_EVENTS if is_worth_more else _QUICK_EVENTS
    if outcome.recording.sampled and outcome.recording.finished and expected <= most:
        outcome = _if_possible(worker, replace(launch, blocks=None)) or outcome
        wraps = list(_wraps(outcome.recording, tensors))
    recording = outcome.recording
    if not recording.sampled and any(wrap.writes for wrap in wraps):
        return outcome  # whose gaps and overlaps say it all
    return outcome._replace(recording=replace(recording, faults=[*recording.faults, *(wrap.fault for wrap in wraps)]))


def _if_possible(worker: Worker, launch: Launch) -> Outcome | None:
    with suppress(TooLarge):
        outcome = launch_in_worker(worker, launch)
        return None if outcome.recording.limit or outcome.needs_values else outcome
    return None


def _whatever_the_values(worker: Worker, launch: Launch) -> Outcome:
    """A kernel's values steer nothing if it does just the same on reading ones, zeros and noise."""
    outcomes: list[Outcome] = []
    for made_up in (MadeUp.ONES, MadeUp.ZEROS, MadeUp.NOISE):
        outcome = _if_possible(worker, replace(launch, made_up=made_up.value, cpu_seconds=_QUICK_SECONDS))
        if not (
            outcome and outcome.recording.finished and outcome.recording.is_like((outcomes or [outcome])[0].recording)
        ):
            raise TooLarge(
                "What this kernel does depends on its values, and those are simulated for up to "
                f"{limits.SIMULATED_ELEMENTS:,} elements in each tensor."
            )
        outcomes.append(outcome)
    return outcomes[0]


def _cut_short(recording: Recording, tensors: Sequence[Tensor | None]) -> Iterator[tuple[Tensor, Array]]:
    """Each tensor past 4 GiB whose end no copy reaches, with the numbers of its copies' rows."""
    rows = recording.rows
    huge = [(index, tensor) for index, tensor in enumerate(tensors) if tensor and tensor.n_bytes > _UINT32]
    if not huge:
        return
    copied = np.where(rows["kind"] <= Kind.STORE, rows["tensor"], -1)
    ends = rows["offset"] + (rows["bursts"] - 1) * rows["stride"] + rows["length"]
    for index, tensor in huge:
        if len(numbers := np.flatnonzero(copied == index)) and ends[numbers].max() < tensor.n_bytes:
            yield tensor, numbers


def _widths(tensor: Tensor) -> list[int]:
    """The bytes after which a 32-bit offset starts again, if it counts bytes and if it counts elements."""
    return sorted(width for width in {_UINT32, _UINT32 * tensor.itemsize} if width < tensor.n_bytes)


def _crossing_blocks(recording: Recording, tensors: Sequence[Tensor | None], count: int) -> Iterator[int]:
    """Those in which an offset would wrap, if blocks share a tensor in order and the last ones have fallen short."""
    for tensor, numbers in _cut_short(recording, tensors):
        farthest = recording.rows["offset"][numbers].max()
        for width in (width for width in _widths(tensor) if farthest < width + tensor.n_bytes // count):
            block = width * count // tensor.n_bytes
            yield from range(max(0, block - 1), min(count, block + 2))


def _wraps(recording: Recording, tensors: Sequence[Tensor | None]) -> Iterator[_Wrap]:
    """Unsigned arithmetic wraps in silence. But then a line's offsets fall back by just 2^32 from where they led."""
    for tensor, numbers in _cut_short(recording, tensors):
        for site in np.unique(recording.rows["site"][numbers]).tolist():
            mine = numbers[recording.rows["site"][numbers] == site]
            mine = mine[np.argsort(recording.rows["core"][mine], kind="stable")]
            rows = recording.rows.take(mine)
            offset, steps = rows["offset"], np.diff(rows["offset"])
            for width in _widths(tensor):
                goes_on = (steps + width == np.r_[0, steps[:-1]]) | (steps + width == rows["length"][:-1])
                if len(at := np.flatnonzero(goes_on & (steps < 0) & (offset[1:] + width < tensor.n_bytes)) + 1):
                    row, unit = rows[at[0]], "bytes" if width < _UINT32 * tensor.itemsize else "elements"
                    start = int(row["offset"]) // tensor.itemsize
                    message = (
                        f"An offset in {tensor.name} wraps at 2^32 {unit}: the copy that should start at element "
                        f"{start + width // tensor.itemsize:,} starts at {start:,}."
                    )
                    fault = LiveFault("integer_overflow", message, int(row["core"]), int(mine[at[0]]), site)
                    yield _Wrap(fault, row["kind"] == Kind.STORE)
                    break
