"""The rules of the copy instructions. Breaking one is an error, but not one of the eight faults."""

from collections.abc import Iterator

import numpy as np

from tilescope.base import words
from tilescope.base.arithmetic import BLOCK_BYTES, Array
from tilescope.checks.finding import Finding, at_first_box
from tilescope.kernels.nests.schedule import Schedule

MOST_PAD_BYTES = 32
MOST_BURSTS = 4095


def copy_rule_findings(schedule: Schedule) -> Iterator[Finding]:
    census = schedule.census
    copies = census.of_kind("load", "store")

    def broken(name: str, amounts: list[Array], limit: int, message: str, advice: str) -> Iterator[Finding]:
        """One finding for all the copies whose amount passes the limit."""
        calls = [
            census.times[i] * access.calls * (amount > limit)
            for (i, access), amount in zip(copies, amounts, strict=True)
        ]
        if total := sum(int(some.sum()) for some in calls):
            worst = max(int(np.max(amount * (some > 0))) for amount, some in zip(amounts, calls, strict=True))
            index, some = next((i, some) for (i, _), some in zip(copies, calls, strict=True) if some.any())
            text = message.format(copies=words.count(total, "transfer"), worst=f"{worst:,}", limit=f"{limit:,}")
            yield Finding(name, "error", text, advice, total, "transfers", **at_first_box(schedule, some > 0, index))

    yield from broken(
        "oversized_padding",
        [np.asarray(access.pad * schedule.itemsize(access)) for _, access in copies],
        MOST_PAD_BYTES,
        "Up to {worst} B of padding is asked for in {copies}, and DataCopyPad allows {limit} B.",
        "Pad only to the next 32-byte block, or choose a shape whose last tile is nearly full.",
    )
    yield from broken(
        "too_many_bursts",
        [np.asarray(access.bursts) for _, access in copies],
        MOST_BURSTS,
        "There are up to {worst} bursts in {copies}, and a copy takes {limit}.",
        "Split the copy into several calls, or join its bursts into longer ones.",
    )
    yield from broken(
        "misaligned_ub",
        [_misalignment(schedule, index) for index, _ in copies],
        0,
        "The UB address is up to {worst} B past a 32-byte boundary in {copies}.",
        "Make each buffer's length, and the distance between its rows, a whole number of 32-byte blocks.",
    )
    if schedule.program.undefined:
        advice = "Keep the tile counts within the shape; what is shown past that point is a guess."
        yield Finding("undefined_behaviour", "error", schedule.program.undefined, advice, 1, "launches")


def _misalignment(schedule: Schedule, index: int) -> Array:
    access = schedule.census.accesses[index]
    rows, _, pitch = access.ub_rows(schedule.block_elements(access))
    in_use = schedule.tiles_per_core[schedule.census.core]
    slots = [
        slot.address % BLOCK_BYTES * (slot.half < in_use)
        for slot in schedule.slots
        if slot.buffer.name == access.buffer
    ]
    return np.asarray(np.maximum(np.max(slots, axis=0), (rows > 1) * (pitch * schedule.itemsize(access) % BLOCK_BYTES)))
