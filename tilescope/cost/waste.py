"""Plans that are correct but slow. A warning is worth acting on; a note only explains what the pictures show."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tilescope.base import words
from tilescope.base.arithmetic import BLOCK_BYTES, REGISTER_BYTES, Array, ceil_div
from tilescope.cost import Estimate, estimate
from tilescope.cost.cube_waste import idle_cube_cores, small_blocks, uneven_cube_cores
from tilescope.host.planning import Plan
from tilescope.model.diagnostics import Finding
from tilescope.model.finding_kinds import KINDS, STOPPING_FAULTS, Severity
from tilescope.schedule.events import Flag, Kind
from tilescope.schedule.places import Place, at_first, at_row, at_tile
from tilescope.schedule.protocol import Schedule
from tilescope.schedule.stats import Stats

WORTH_A_CORE_BYTES = 4096  # CANN's own rule for when another core pays off
OVER_FLOOR = 1.25
WORTH_MORE_CORES = 0.75  # of the time, at most: that is for a perfect split, which a tiling seldom has
IDLE_SHARE = 0.25
LEAST_BALANCE = 0.7
TINY_BYTES = 512  # under one cache line, a transfer's fixed cost is nearly all of its time
MANY_TRANSFERS = 8  # on one core
TINY_TAIL_SHARE = 1 / 16
EMPTY_FILL = 0.55
REFETCH_FACTOR = 1.5


def waste_findings(plan: Plan) -> list[Finding]:
    found = list(_patterns(plan.schedule, plan.stats))
    cores = plan.stats.cube_cores_used * plan.schedule.mix.cores or plan.stats.cores_used
    if plan.schedule.was_run_in_part:
        found = [finding for finding in found if finding.name not in ("idle_cores", "imbalance")]
        cores = min(plan.schedule.launched_cores, plan.schedule.cores_at_once)
    if all(finding.severity == "note" for finding in found):
        return found
    time = estimate(plan)
    return [_weighed(finding, time, cores) for finding in found]


def _weighed(finding: Finding, time: Estimate, cores: int) -> Finding:
    """A wasteful pattern stays a warning only where mending it would save time."""
    if finding.severity == "note":
        return finding
    if time.microseconds < OVER_FLOOR * time.floor:
        why_not = f"the plan takes only {time.against_floor}"
    elif finding.name == "idle_cores":
        gains = time.share_on_more_cores(cores) <= WORTH_MORE_CORES
        why_not = "" if gains else "starting more cores would take much of what they save"
    elif time.microseconds < OVER_FLOOR * time.floor_on(cores):
        why_not = f"this costs little beside starting {words.count(cores, 'core')} and moving the bytes"
    else:
        why_not = ""
    return replace(finding, severity="note", advice=f"No change is needed: {why_not}.") if why_not else finding


def _patterns(schedule: Schedule, stats: Stats) -> Iterator[Finding]:
    # What a kernel did before it crashed says nothing of its speed.
    if stats.cores_used and not any(fault.name in STOPPING_FAULTS for fault in schedule.faults):
        on_vectors = _idle_cores, _imbalance, _tiny_transfers, _unaligned, _tiny_tail, _empty_ub, _refetch, _overfetch
        on_cube = idle_cube_cores, uneven_cube_cores, small_blocks, _tiny_transfers
        for check in on_cube if schedule.multiplies else on_vectors:
            yield from check(schedule, stats)
        yield from _large_offsets(schedule)


def _warn_if(serious: object) -> Severity:
    return "warning" if serious else "note"


def _moves(schedule: Schedule) -> str:
    return f"{schedule.lead.kind.verb}s"


def _has_many_transfers(stats: Stats) -> bool:
    return int(stats.traffic.transfers.max()) * ceil_div(stats.blocks_used, stats.cores_used) >= MANY_TRANSFERS


def _busiest_tile(schedule: Schedule, stats: Stats, last: bool = False) -> Place:
    groups = schedule.groups
    mine = np.flatnonzero(groups.core % len(stats.shares) == stats.shares.argmax())
    core = int(groups.core[mine[0] if len(mine) else 0])
    return at_tile(schedule, int(schedule.core_first[core + 1]) - 1 if last else int(schedule.core_first[core]))


def _at_commonest(schedule: Schedule, calls: Array, preferred: Array | bool = True) -> Place:
    """The first of these calls at the site that makes the most of them."""
    events = schedule.summary
    concerned = (calls > 0) & (events.site == np.bincount(events.site, calls).argmax())
    return at_first(schedule, events, concerned & preferred if (concerned & preferred).any() else concerned)


def _at_group(schedule: Schedule, concerned: Array) -> Place:
    events = schedule.summary
    rows = concerned[events.group] & schedule.leads(events)
    return at_first(schedule, events, rows) if rows.any() else {}


def _idle_cores(schedule: Schedule, stats: Stats) -> Iterator[Finding]:
    offered, traffic = schedule.cores_at_once, stats.traffic
    idle, most = offered - stats.cores_used, int(max(traffic.load_bytes.max(), traffic.store_bytes.max()))
    if idle > offered / 10:
        worth_it = most > WORTH_A_CORE_BYTES
        yield Finding.of(
            "idle_cores",
            f"{idle} of the {offered} cores have no work, "
            f"while the busiest {_moves(schedule)} {words.size(stats.shares.max())}.",
            idle,
            "cores",
            severity=_warn_if(worth_it and idle >= IDLE_SHARE * offered),
            advice=KINDS["idle_cores"].advice
            if worth_it
            else "No change is needed: with this little work, more cores would gain nothing.",
            **_busiest_tile(schedule, stats),
        )


def _imbalance(schedule: Schedule, stats: Stats) -> Iterator[Finding]:
    if stats.balance < LEAST_BALANCE:
        shares, core = stats.shares, int(stats.shares.argmax())
        yield Finding.of(
            "imbalance",
            f"Core {core} {_moves(schedule)} {words.size(shares[core])} and the lightest used core "
            f"{words.size(np.sort(shares)[-stats.cores_used])}, "
            f"so the average one is busy {words.percent(stats.balance)} of the time.",
            int(shares[core] * (1 - stats.balance)),
            "bytes",
            severity=_warn_if(shares[core] >= WORTH_A_CORE_BYTES),
            **_busiest_tile(schedule, stats, last=True),
        )


def _tiny_transfers(schedule: Schedule, stats: Stats) -> Iterator[Finding]:
    if stats.median_transfer_bytes >= TINY_BYTES or not _has_many_transfers(stats):
        return
    tiny = schedule.summary.transfers * (schedule.summary.call_bytes < TINY_BYTES)
    amount = int(tiny.sum())
    yield Finding.of(
        "tiny_transfers",
        f"{amount:,} of the {stats.transfers:,} transfers move under {TINY_BYTES} B; "
        f"the median moves {stats.median_transfer_bytes} B.",
        amount,
        "transfers",
        **_at_commonest(schedule, tiny),
    )


def _unaligned(schedule: Schedule, stats: Stats) -> Iterator[Finding]:
    if not _has_many_transfers(stats):
        return
    events = schedule.summary
    block = BLOCK_BYTES // schedule.itemsizes[events.tensor]
    # Offsets advance by multiples of `step`, so at best one in block / step lands on a boundary.
    step = np.gcd(events.step, block)
    off = events.transfers * (1 - (events.start % step == 0) * step / block)
    if (amount := round(off.sum())) >= 0.4 * stats.transfers:
        yield Finding.of(
            "unaligned_transfers",
            f"About {amount:,} of the {stats.transfers:,} transfers start inside a 32-byte block of global memory.",
            amount,
            "transfers",
            severity=_warn_if(stats.median_transfer_bytes < WORTH_A_CORE_BYTES),
            **_at_commonest(schedule, off, events.start % block != 0),
        )


def _tiny_tail(schedule: Schedule, stats: Stats) -> Iterator[Finding]:
    groups, itemsize = schedule.groups, schedule.tensors[schedule.lead.tensor].itemsize
    tiny = (groups.elements > 0) & (groups.elements <= stats.largest_tile * TINY_TAIL_SHARE)
    if amount := int(groups.tiles[tiny].sum()):
        least = int(groups.elements[tiny].min())
        yield Finding.of(
            "tiny_tail",
            f"A tail holds as few as {words.count(least, 'element')}, "
            f"against {stats.largest_tile:,} in the largest tile, "
            f"in {amount:,} of the {stats.tiles:,} tiles.",
            amount,
            "tiles",
            severity=_warn_if(amount >= stats.tiles / 10 and least * itemsize < REGISTER_BYTES),
            **_at_group(schedule, tiny),
        )


def _empty_ub(schedule: Schedule, stats: Stats) -> Iterator[Finding]:
    if stats.ub_fill <= EMPTY_FILL and 0 < stats.largest_tile <= schedule.tile_capacity:
        loops = int(schedule.tiles_per_core.max()) * ceil_div(stats.blocks_used, stats.cores_used) >= 4
        small = stats.largest_tile * schedule.tensors[schedule.lead.tensor].itemsize < WORTH_A_CORE_BYTES
        yield Finding.of(
            "empty_ub",
            f"The average tile keeps {words.percent(stats.ub_fill)} of UB busy: "
            f"it fills {words.percent(stats.tile_fill)} "
            f"of buffers that have room for {words.count(schedule.tile_capacity, 'element')}.",
            int(schedule.case.ub_bytes * (1 - stats.ub_fill)),
            "bytes",
            severity=_warn_if(loops and small and stats.ub_fill < EMPTY_FILL / 2),
            advice=KINDS["empty_ub"].advice
            if loops
            else "No change is needed: each core has only a few tiles, so larger ones would gain little.",
            **_at_group(schedule, schedule.groups.elements > 0),
        )


def _refetch(schedule: Schedule, stats: Stats) -> Iterator[Finding]:
    events = schedule.summary
    loads, call_bytes = events.transfers * events.of(Kind.LOAD), events.call_bytes
    for index, tensor in enumerate(schedule.tensors.values()):
        calls = loads * (events.tensor == index)
        fetched, size = int((calls * call_bytes).sum()), tensor.n_bytes
        if not fetched >= REFETCH_FACTOR * size > 0:
            continue
        share_of_bytes = fetched / stats.bytes_moved
        # Every core needs its own copy; more than that means that a core fetches the same data twice.
        by_one_core = fetched >= REFETCH_FACTOR * size * len(np.unique(events.core[calls > 0] % schedule.cores_at_once))
        if max(share_of_bytes, int(calls.sum()) / stats.transfers * by_one_core) >= 0.2:
            yield Finding.of(
                "refetched_data",
                f"{tensor.name} is fetched {fetched / size:,.{int(fetched < 10 * size)}f} times over, "
                f"which is {words.percent(share_of_bytes)} of all bytes moved.",
                fetched - size,
                "bytes",
                severity=_warn_if(by_one_core),
                **at_first(schedule, events, calls > 0),
            )


def _overfetch(schedule: Schedule, stats: Stats) -> Iterator[Finding]:
    events = schedule.summary
    picked_from, moved = events.flagged(Flag.PICKED_FROM), events.times * events.elements
    for index in np.unique(events.tensor[picked_from]).tolist():
        mine, tensor = picked_from & (events.tensor == index), schedule.tensors[schedule.names[index]]
        fetched, stored = int(moved[mine].sum()), int(moved[events.of(Kind.STORE)].sum())
        if fetched >= 4 * stored and (unused := (fetched - stored) * tensor.itemsize) >= WORTH_A_CORE_BYTES:
            yield Finding.of(
                "unused_data",
                f"{fetched:,} elements of {tensor.name} are loaded to pick {stored:,} from.",
                unused,
                "bytes",
                **at_first(schedule, events, mine),
            )


def _large_offsets(schedule: Schedule) -> Iterator[Finding]:
    events = schedule.summary
    furthest = events.row(int((events.high * schedule.itemsizes[events.tensor]).argmax()))
    for unit, scale in (("element", 1), ("byte", int(schedule.itemsizes[furthest.tensor]))):
        if furthest.high * scale > 2**31:
            bits, kind = (32, "any") if furthest.high * scale > 2**32 else (31, "a signed")
            group = events.group[(events.site == furthest.site) & (events.high * scale > 2**bits)][:1]
            last = schedule.events(schedule.tiles_of(group, schedule.groups.tiles[group] - 1))
            yield Finding.of(
                "large_offsets",
                f"Offsets in {schedule.names[furthest.tensor]} pass 2^{bits} {unit}s, "
                f"which overflows {kind} 32-bit integer.",
                int(furthest.high) - 2**bits // scale,
                "elements",
                **(at_row(schedule, last, int((last.site == furthest.site).argmax())) if len(last.site) else {}),
            )
            return
