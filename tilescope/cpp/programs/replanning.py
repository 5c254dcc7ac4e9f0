"""A launch as it would be under another plan for its matmul. The host is not run again, as it may write files."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from tilescope.cpp.programs.calls import KernelCall
from tilescope.model.matmul_plans import FIELDS, AssumedPlan

_SHARE = FIELDS.index("baseM")  # the fields before it tell a plan among other bytes
_OFTEN_RESET = np.isin(FIELDS, ("stepM", "stepN"))
_LARGEST_TILING_BYTES = 2**16
# How hosts get from usedCoreNum to the number of blocks.
_BLOCKS: tuple[Callable[[int], int], ...] = (lambda cores: cores, lambda cores: (cores + 1) // 2)


def under_plan(call: KernelCall, given: AssumedPlan, other: AssumedPlan) -> KernelCall | None:
    """None if the launch does not hold the plan that it was given, or if the host has edited it."""
    values = [value._replace(content=_swapped(value.content, given, other)) for value in call.values]
    buffers = list(call.buffers)
    is_changed = values != list(call.values)
    for at, buffer in enumerate(buffers):
        if buffer.data is not None and buffer.n_bytes <= _LARGEST_TILING_BYTES:
            content = _swapped(before := buffer.data.tobytes(), given, other)
            buffers[at] = buffer._replace(data=np.frombuffer(content, np.uint8).copy())
            is_changed |= content != before
    ours, theirs = (plan.fields["usedCoreNum"] for plan in (given, other))
    blocks = next((of(theirs) for of in _BLOCKS if of(ours) == call.blocks), call.blocks)
    return replace(call, values=values, buffers=buffers, blocks=blocks) if is_changed else None


def _swapped(content: bytes, given: AssumedPlan, other: AssumedPlan) -> bytes:
    ours, theirs = (np.array(list(plan.fields.values()), np.int32) for plan in (given, other))
    start = content.find(ours[:_SHARE].tobytes())
    if start < 0 or start + ours.nbytes > len(content):
        return content
    held = np.frombuffer(content, np.int32, len(ours), start)
    if ((held != ours) & ~_OFTEN_RESET).any():
        return content
    return content[:start] + np.where(held == ours, theirs, held).tobytes() + content[start + ours.nbytes :]
