"""Faults that follow from addresses alone, at any size and with no tensors."""

from collections.abc import Iterator

import numpy as np

from tilescope.base import words
from tilescope.base.arithmetic import Array
from tilescope.checks.finding import MOST_MARKS, Finding, at_first_box, at_tile
from tilescope.kernels.nests.order import Places
from tilescope.kernels.nests.schedule import Schedule
from tilescope.model.case import OUTPUT


def address_findings(schedule: Schedule) -> Iterator[Finding]:
    for check in (_ub_overflow, _overruns, _out_of_bounds, _gaps, _overlaps):
        yield from check(schedule)


def unchecked_addresses(schedule: Schedule) -> dict[str, str]:
    if not schedule.census.verified:
        names = ("buffer_overrun", "read_out_of_bounds", "write_out_of_bounds", "unwritten_output", "write_overlap")
        return dict.fromkeys(names, "The tiles are irregular and too many to list, so only a sample was checked.")
    if not schedule.coverage.located:
        reason = "The stores do not cover the output exactly once, and are too scattered to list."
        return dict.fromkeys(("unwritten_output", "write_overlap"), reason)
    return {}


def _ub_overflow(schedule: Schedule) -> Iterator[Finding]:
    used, budget = schedule.ub_bytes_used, schedule.case.ub_bytes
    if used > budget:
        outside = [slot.label for slot in schedule.slots if slot.address + slot.buffer.n_bytes > budget]
        first = f" The first that does not fit is {outside[0]}." if outside else ""
        yield Finding(
            "ub_overflow",
            "error",
            f"The buffers take {used:,} B, which is {used - budget:,} B more than the {budget:,} B of UB.{first}",
            "Shorten the tile, or make the host's budget count every buffer, both halves of a double one included.",
            used - budget,
            "bytes",
            **(at_tile(schedule, 0) if schedule.order.total else {"core": 0}),
        )


def _overruns(schedule: Schedule) -> Iterator[Finding]:
    census = schedule.census
    reported = set()
    for index, access in census.of_kind("load", "store"):
        rows, length, pitch = access.ub_rows(schedule.block_elements(access))
        needed = np.maximum((rows - 1) * pitch + length, 0 if access.computed is None else access.computed)
        capacity, happens = schedule.capacity(access), census.times[index] > 0
        too_long, crowded = happens & (needed > capacity), happens & (rows > 1) & (pitch < length)
        if access.buffer in reported or not np.any(over := too_long | crowded):
            continue
        reported.add(access.buffer)
        if too_long.any():
            message = (
                f"A tile needs {np.max(needed * over):,} elements of the buffer {access.buffer}, "
                f"which holds {capacity:,}."
            )
        else:
            message = (
                f"Rows of {np.max(length):,} elements lie {np.max(pitch):,} apart in the buffer {access.buffer}, "
                "and run into each other."
            )
        yield Finding(
            "buffer_overrun",
            "error",
            message,
            "Keep every length, tails and padding included, within the length that sizes the buffer.",
            int(census.times[index][over].sum()),
            "tiles",
            **at_first_box(schedule, over, index),
        )


def _out_of_bounds(schedule: Schedule) -> Iterator[Finding]:
    census = schedule.census
    for index, access in enumerate(census.accesses):
        size, (back, forward) = schedule.sizes[access.tensor], access.reach
        happens = census.times[index] > 0
        before = np.maximum(-(census.low[index] + back), 0) * happens
        after = np.maximum(census.high[index] + forward - size, 0) * happens
        if not len(boxes := np.flatnonzero(before | after)):
            continue
        side, reach = ("past the end", int(after.max())) if after.any() else ("before the start", int(before.max()))
        verb = "write" if access.kind == "store" else "read"
        yield Finding(
            f"{verb}_out_of_bounds",
            "error",
            f"The kernel {verb}s up to {words.count(reach, 'element')} {side} of {access.tensor}, which has {size:,}.",
            "Check this transfer's length against what is left of the tensor: "
            "a padded or full length may stand for the real one.",
            reach,
            "elements",
            **at_tile(
                schedule, _first_outside(schedule, index, boxes[census.core[boxes] == census.core[boxes].min()]), index
            ),
        )


def _first_outside(schedule: Schedule, index: int, boxes: Array) -> int:
    """The earliest tile of these boxes whose access leaves its tensor, by bisecting each loop in turn."""
    census = schedule.census
    nest, first = census.nest[boxes], census.first[:, boxes]

    def outside(positions: Array) -> Array:
        access = schedule.accesses_at(Places(nest, list(positions)))[index]
        back, forward = access.reach
        return np.asarray((access.offset + back < 0) | (access.offset + forward > schedule.sizes[access.tensor]))

    found = np.where(outside(first), first, first + census.count[:, boxes] - 1)
    for loop, low in enumerate(first):
        while (low < found[loop]).any():
            trial = found.copy()
            trial[loop] = (low + found[loop]) // 2
            still = outside(trial)
            low, found[loop] = np.where(still, low, trial[loop] + 1), np.where(still, trial[loop], found[loop])
    return int(schedule.order.tiles(Places(nest, list(found))).min())


def _gaps(schedule: Schedule) -> Iterator[Finding]:
    coverage, size = schedule.coverage, schedule.sizes[OUTPUT]
    advice = "Make each core's tile count and tail add up to its share, and the shares to the whole tensor."
    if coverage.least_unwritten:
        message = f"At least {coverage.least_unwritten:,} of the {size:,} output elements are never written."
        yield Finding("unwritten_output", "error", message, advice, coverage.least_unwritten, "elements", tensor=OUTPUT)
    if len(coverage.gaps):
        amount, (start, stop) = int(np.diff(coverage.gaps).sum()), coverage.gaps[0].tolist()
        message = (
            f"No core writes {amount:,} of the {size:,} output elements, in {words.count(len(coverage.gaps), 'gap')}."
        )
        neighbour = next(
            (t for t in schedule.footprint.writers(np.array([start - 1, stop])).last.tolist() if t >= 0), None
        )
        place = {} if neighbour is None else at_tile(schedule, neighbour)
        place |= {"tensor": OUTPUT, "start": start, "stop": stop, "marks": coverage.gaps[:MOST_MARKS]}
        beside = "" if neighbour is None else " The first gap borders on the tile given as its place."
        yield Finding("unwritten_output", "error", message + beside, advice, amount, "elements", **place)


def _overlaps(schedule: Schedule) -> Iterator[Finding]:
    if not len(overlaps := schedule.coverage.overlaps):
        return
    amount, (start, stop) = int(np.diff(overlaps).sum()), overlaps[0].tolist()
    last, first = (max(0, int(tiles[0])) for tiles in schedule.footprint.writers(np.array([start])))
    cores = words.listed(schedule.core_and_number(tile)[0] for tile in (first, last))
    yield Finding(
        "write_overlap",
        "error",
        f"More than one core writes {words.count(amount, 'output element')}; cores {cores} are the first to race.",
        "Make each core stop where the next one starts: its tiles must add up to exactly its share.",
        amount,
        "elements",
        **at_tile(schedule, first, start=start, stop=stop, marks=overlaps[:MOST_MARKS]),
    )
