"""Plans that are correct but slow. A warning is worth acting on; a note only explains what the pictures show."""

from collections.abc import Iterator

import numpy as np

from tilescope.base import words
from tilescope.base.arithmetic import BLOCK_BYTES, REGISTER_BYTES
from tilescope.checks.finding import Finding, Severity, at_first_box, at_tile
from tilescope.kernels.nests.schedule import Schedule
from tilescope.schedule.stats import Stats

WORTH_A_CORE_BYTES = 4096  # CANN's own rule for when another core pays off
IDLE_SHARE = 0.25
LEAST_BALANCE = 0.7
TINY_BYTES = 512  # under one cache line, a transfer's fixed cost is nearly all of its time
MANY_TRANSFERS = 8  # on one core
TINY_TAIL_SHARE = 1 / 16
EMPTY_FILL = 0.55
REFETCH_FACTOR = 1.5


def waste_findings(schedule: Schedule, stats: Stats) -> Iterator[Finding]:
    if stats.cores_used:
        for check in (
            _idle_cores,
            _imbalance,
            _tiny_transfers,
            _unaligned,
            _tiny_tail,
            _empty_ub,
            _refetch,
            _overfetch,
        ):
            yield from check(schedule, stats)
        yield from _large_offsets(schedule)


def _warn_if(serious: object) -> Severity:
    return "warning" if serious else "note"


def _busiest(stats: Stats) -> int:
    return int(stats.cores[:, 3].argmax())


def _has_many_transfers(stats: Stats) -> bool:
    return int(stats.cores[:, ::2].sum(axis=1).max()) >= MANY_TRANSFERS


def _idle_cores(schedule: Schedule, stats: Stats) -> Iterator[Finding]:
    offered = schedule.case.cores
    idle, most = offered - stats.cores_used, int(stats.cores[:, 1::2].max())
    if idle > offered / 10:
        worth_it = most > WORTH_A_CORE_BYTES
        yield Finding(
            "idle_cores",
            _warn_if(worth_it and idle >= IDLE_SHARE * offered),
            f"{idle} of the {offered} cores have no work, "
            f"while the busiest stores {words.size(stats.cores[:, 3].max())}.",
            "See which unit the plan deals to cores, and try a shape with more of them."
            if worth_it
            else "No change is needed: with this little work, more cores would gain nothing.",
            idle,
            "cores",
            **at_tile(schedule, schedule.tile_at(_busiest(stats), 0)),
        )


def _imbalance(schedule: Schedule, stats: Stats) -> Iterator[Finding]:
    if stats.balance < LEAST_BALANCE:
        stored, core = stats.cores[:, 3], _busiest(stats)
        yield Finding(
            "imbalance",
            _warn_if(stored[core] >= WORTH_A_CORE_BYTES),
            f"Core {core} stores {words.size(stored[core])} and the lightest used core "
            f"{words.size(stored[stored > 0].min())}, "
            f"so the average one is busy {words.percent(stats.balance)} of the time.",
            "Try a shape whose units of work divide evenly between the cores.",
            int(stored[core] * (1 - stats.balance)),
            "bytes",
            **at_tile(schedule, schedule.tile_at(core, int(schedule.tiles_per_core[core]) - 1)),
        )


def _tiny_transfers(schedule: Schedule, stats: Stats) -> Iterator[Finding]:
    if stats.median_transfer_bytes >= TINY_BYTES or not _has_many_transfers(stats):
        return
    census = schedule.census
    tiny = {
        index: census.times[index] * access.calls * (access.call_elements * schedule.itemsize(access) < TINY_BYTES)
        for index, access in census.of_kind("load", "store")
    }
    amount, index = sum(int(calls.sum()) for calls in tiny.values()), max(tiny, key=lambda index: tiny[index].sum())
    yield Finding(
        "tiny_transfers",
        "warning",
        f"{amount:,} of the {stats.transfers:,} transfers move under {TINY_BYTES} B; "
        f"the median moves {stats.median_transfer_bytes} B.",
        "Each transfer has a fixed cost. Try longer rows, or a shape whose mode joins many rows into one transfer.",
        amount,
        "transfers",
        **at_first_box(schedule, tiny[index] > 0, index),
    )


def _unaligned(schedule: Schedule, stats: Stats) -> Iterator[Finding]:
    census = schedule.census
    off = {}
    for index, access in census.of_kind("load", "store"):
        block = schedule.block_elements(access)
        # Offsets advance by multiples of `step`, so at best one in block / step lands on a boundary.
        step = np.gcd.reduce(
            census.steps[index], axis=0, initial=np.gcd.reduce([block, *access.strides[: access.call_loops]])
        )
        aligned = (access.offset % step == 0) * step / block
        off[index] = census.times[index] * access.calls * (1 - aligned)
    amount, index = round(sum(calls.sum() for calls in off.values())), max(off, key=lambda index: off[index].sum())
    if amount >= 0.4 * stats.transfers and _has_many_transfers(stats):
        starts_off = (off[index] > 0) & (
            census.accesses[index].offset % schedule.block_elements(census.accesses[index]) != 0
        )
        yield Finding(
            "unaligned_transfers",
            _warn_if(stats.median_transfer_bytes < WORTH_A_CORE_BYTES),
            f"About {amount:,} of the {stats.transfers:,} transfers start inside a 32-byte block of global memory.",
            f"Try rows that are a whole number of {BLOCK_BYTES}-byte blocks; {TINY_BYTES} B is better still.",
            amount,
            "transfers",
            **at_first_box(schedule, starts_off if starts_off.any() else off[index] > 0, index),
        )


def _tiny_tail(schedule: Schedule, stats: Stats) -> Iterator[Finding]:
    stored = schedule.census.stored
    tiny = (stored > 0) & (stored <= stats.largest_tile * TINY_TAIL_SHARE)
    if amount := int(schedule.census.tiles[tiny].sum()):
        least = int(stored[tiny].min())
        yield Finding(
            "tiny_tail",
            _warn_if(amount >= stats.tiles / 10 and least * schedule.case.itemsize < REGISTER_BYTES),
            f"A tail holds as few as {words.count(least, 'element')}, "
            f"against {stats.largest_tile:,} in the largest tile, "
            f"in {amount:,} of the {stats.tiles:,} tiles.",
            "The shape is just past a multiple of the tile or share. Try a slightly smaller one, or another UB budget.",
            amount,
            "tiles",
            **at_first_box(schedule, tiny),
        )


def _empty_ub(schedule: Schedule, stats: Stats) -> Iterator[Finding]:
    if stats.ub_fill <= EMPTY_FILL:
        loops = int(schedule.tiles_per_core.max()) >= 4
        small = stats.largest_tile * schedule.case.itemsize < WORTH_A_CORE_BYTES
        yield Finding(
            "empty_ub",
            _warn_if(loops and small and stats.ub_fill < EMPTY_FILL / 2),
            f"The average tile keeps {words.percent(stats.ub_fill)} of UB busy: "
            f"it fills {words.percent(stats.tile_fill)} "
            f"of buffers that have room for {schedule.tile_capacity:,} elements.",
            "Fuller tiles would mean fewer transfers. Try a shape whose rows fit a tile more closely."
            if loops
            else "No change is needed: each core has only a few tiles, so larger ones would gain little.",
            int(schedule.case.ub_bytes * (1 - stats.ub_fill)),
            "bytes",
            **at_first_box(schedule, schedule.census.stored > 0),
        )


def _refetch(schedule: Schedule, stats: Stats) -> Iterator[Finding]:
    census = schedule.census
    for index, load in census.of_kind("load"):
        calls = census.times[index] * load.calls
        fetched, size = int((calls * load.call_elements).sum()), schedule.sizes[load.tensor]
        share_of_bytes = fetched * schedule.itemsize(load) / stats.bytes_moved
        # Every core needs its own copy; more than that means that a core fetches the same data twice.
        by_one_core = fetched >= REFETCH_FACTOR * size * len(np.unique(census.core[calls > 0]))
        share = max(share_of_bytes, int(calls.sum()) / stats.transfers * by_one_core)
        if fetched >= REFETCH_FACTOR * size > 0 and share >= 0.2:
            yield Finding(
                "refetched_data",
                _warn_if(by_one_core),
                f"{load.tensor} is fetched {fetched / size:,.{int(fetched < 10 * size)}f} times over, "
                f"which is {words.percent(share_of_bytes)} of all bytes moved.",
                "Data that several tiles share could stay in UB. Try a shape or axis order that keeps it resident.",
                (fetched - size) * schedule.itemsize(load),
                "bytes",
                **at_first_box(schedule, calls > 0, index),
            )


def _overfetch(schedule: Schedule, stats: Stats) -> Iterator[Finding]:
    census = schedule.census
    stored = int((census.stored * census.tiles).sum())
    picked_from = {o.load for _, store in census.of_kind("store") for o in store.operands if not o.is_plain}
    for index in sorted(picked_from):
        load = census.accesses[index]
        fetched = int((census.times[index] * load.elements).sum())
        if fetched >= 4 * stored and (unused := (fetched - stored) * schedule.itemsize(load)) >= WORTH_A_CORE_BYTES:
            yield Finding(
                "unused_data",
                "warning",
                f"{fetched:,} elements of {load.tensor} are loaded to pick {stored:,} from.",
                "Each tile loads the whole span between the elements that it needs. Try shrinking in smaller steps.",
                unused,
                "bytes",
                **at_first_box(schedule, census.times[index] > 0, index),
            )


def _large_offsets(schedule: Schedule) -> Iterator[Finding]:
    census = schedule.census
    ends = [
        (census.high[index] + access.reach[1]) * (census.times[index] > 0)
        for index, access in enumerate(census.accesses)
    ]
    index = max(range(len(ends)), key=lambda index: int(ends[index].max()) * schedule.itemsize(census.accesses[index]))
    access, end = census.accesses[index], int(ends[index].max())
    for unit, scale in (("element", 1), ("byte", schedule.itemsize(access))):
        if end * scale > 2**31:
            bits, kind = (32, "any") if end * scale > 2**32 else (31, "a signed")
            box = np.flatnonzero(ends[index] * scale > 2**bits)[:1]
            yield Finding(
                "large_offsets",
                "note",
                f"Offsets in {access.tensor} pass 2^{bits} {unit}s, which overflows {kind} 32-bit integer.",
                "Keep offsets and their products in 64-bit integers, on the host and in the kernel.",
                end - 2**bits // scale,
                "elements",
                **at_tile(schedule, int(schedule.order.tiles(census.corner(box, last=True))[0]), index),
            )
            return
