"""Faults that follow from addresses in global memory alone, at any size and with no tensors."""

from collections.abc import Iterator

import numpy as np

from tilescope.base import words
from tilescope.base.arithmetic import BLOCK_BYTES, Array, round_up
from tilescope.model.diagnostics import Finding
from tilescope.model.finding_kinds import KINDS, Severity
from tilescope.model.premises import Cause, Reason
from tilescope.model.tensors import Tensor
from tilescope.schedule.events import Events, Flag, Kind, barriers_passed
from tilescope.schedule.places import Place, at_first, at_ranges, at_row
from tilescope.schedule.protocol import Schedule


def address_findings(schedule: Schedule) -> Iterator[Finding]:
    yield from _out_of_bounds(schedule)
    for tensor in _written(schedule):
        for check in (_gaps, _overlaps, _races):
            yield from check(schedule, tensor)


def unchecked_addresses(schedule: Schedule) -> dict[str, Reason]:
    if all(schedule.coverage(tensor.name).located for tensor in _written(schedule)):
        return dict(schedule.unchecked)
    reason = Reason(Cause.LIMIT, "The stores do not cover the output exactly once, and are too scattered to list.")
    return dict.fromkeys(("unwritten_output", "write_overlap"), reason) | dict(schedule.unchecked)


def _written(schedule: Schedule) -> list[Tensor]:
    return [tensor for tensor in schedule.tensors.values() if tensor.role != "input"]


def _out_of_bounds(schedule: Schedule) -> Iterator[Finding]:
    events = schedule.evidence
    sizes = np.array([*(tensor.size for tensor in schedule.tensors.values()), 0])[events.tensor]
    outside = ((events.low < 0) | (events.high > sizes)) & (events.tensor >= 0)
    for site, index in dict.fromkeys(zip(events.site[outside].tolist(), events.tensor[outside].tolist(), strict=True)):
        mine = outside & (events.site == site) & (events.tensor == index)
        tensor = schedule.tensors[schedule.names[index]]
        # Memory is handed out in whole blocks and, on most chips, with one more to spare.
        beyond = events.high * tensor.itemsize - round_up(tensor.n_bytes, BLOCK_BYTES)
        under_a_block = (events.high - tensor.size) * tensor.itemsize < BLOCK_BYTES
        rounded_by_hand = events.flagged(Flag.PAD_CALL) & (events.burst_bytes % BLOCK_BYTES == 0) & under_a_block
        whole_blocks = events.flagged(Flag.WHOLE_BLOCKS) | rounded_by_hand
        rounded = mine & whole_blocks & (events.low >= 0) & (beyond <= BLOCK_BYTES)
        if (wild := mine & ~rounded).any():
            yield _left_tensor(schedule, events.take(wild), tensor)
        else:
            yield _rounded_tail(schedule, events, rounded, tensor, "warning" if beyond[rounded].max() > 0 else "note")


def _left_tensor(schedule: Schedule, rows: Events, tensor: Tensor) -> Finding:
    def outside(start: Array, stop: Array) -> Array:
        return np.asarray((start < 0) | (stop > tensor.size))

    after = int(rows.high.max()) - tensor.size
    side, reach = ("past the end", after) if after > 0 else ("before the start", -int(rows.low.min()))
    verb = "write" if rows.is_write[0] else "read"
    events = schedule.events(np.array([schedule.first_tile(rows, outside)]))
    same_call = (events.site == rows.site[0]) & (events.tensor == rows.tensor[0])
    name, in_workspace = (
        f"{verb}_out_of_bounds",
        "Make the tiling ask for more workspace, or keep each core within its part.",
    )
    return Finding.of(
        name,
        f"The kernel {verb}s up to {words.count(reach, 'element')} {side} of {tensor.name}, which has {tensor.size:,}.",
        reach,
        "elements",
        advice=in_workspace if tensor.role == "workspace" else KINDS[name].advice,
        **at_row(schedule, events, int((same_call * (1 + outside(events.start, events.stop))).argmax())),
    )


def _rounded_tail(schedule: Schedule, events: Events, rows: Array, tensor: Tensor, severity: Severity) -> Finding:
    reach = int(events.high[rows].max()) - tensor.size
    verb = "writes" if events.is_write[rows.argmax()] else "reads"
    slack = "the tensor's last 32-byte block" if severity == "note" else "the spare 32 B that only A2 and A3 allocate"
    return Finding.of(
        "rounded_tail",
        f"A copy of whole blocks {verb} {words.count(reach, 'element')} past the end of {tensor.name}, within {slack}.",
        reach,
        "elements",
        severity=severity,
        **at_first(schedule, events, rows),
    )


def _elements_of(schedule: Schedule, tensor: Tensor, count: int) -> str:
    if tensor.is_output and len(schedule.case.output_shapes) == 1:
        return words.count(count, "output element")
    return f"{words.count(count, 'element')} of {'the workspace' if tensor.role == 'workspace' else tensor.name}"


def _gaps(schedule: Schedule, tensor: Tensor) -> Iterator[Finding]:
    if tensor.role != "output":
        return
    coverage, whole = schedule.coverage(tensor.name), _elements_of(schedule, tensor, tensor.size)
    if least := coverage.least_unwritten:
        message = f"At least {least:,} of the {whole} are never written."
        yield Finding.of("unwritten_output", message, least, "elements", tensor=tensor.name)
    if len(coverage.gaps):
        amount, place = int(np.diff(coverage.gaps).sum()), at_ranges(schedule, tensor.name, coverage.gaps)
        message = f"No core writes {amount:,} of the {whole}, in {words.count(len(coverage.gaps), 'gap')}."
        if "tile" in place:
            message += " The first gap borders on the tile given as its place."
        yield Finding.of("unwritten_output", message, amount, "elements", **place)


def _at_conflict(
    schedule: Schedule, tensor: Tensor, ranges: Array, tiles: tuple[int, ...], reading: bool = False
) -> Place:
    """A tile may touch an element on both sides of a barrier. The access to blame has none between it and the other."""
    place = at_ranges(schedule, tensor.name, ranges, tiles[0], reading)
    events, element = schedule.summary, ranges[0, 0]
    if not events.of(Kind.BARRIER).any():
        return place
    passed = barriers_passed(events.core, events.kind)
    there = (events.tensor == schedule.names.index(tensor.name)) & (events.start <= element) & (element < events.stop)
    theirs = there & events.is_write & (events.tile == tiles[1])
    mine = there & (events.is_write != reading) & (events.tile == tiles[0]) & np.isin(passed, passed[theirs])
    return place | {"source": schedule.sites[events.site[mine.argmax()]].source} if mine.any() else place


def _overlaps(schedule: Schedule, tensor: Tensor) -> Iterator[Finding]:
    coverage, unit = schedule.coverage(tensor.name), "block" if schedule.takes_turns else "core"
    if amount := int(np.diff(coverage.overlaps).sum()):
        cores = words.listed(sorted(schedule.core_and_number(tile)[0] for tile in coverage.overlapping))
        yield Finding.of(
            "write_overlap",
            f"More than one {unit} writes {_elements_of(schedule, tensor, amount)}; "
            f"{unit}s {cores} are the first to race.",
            amount,
            "elements",
            **_at_conflict(schedule, tensor, coverage.overlaps, coverage.overlapping),
        )


def _races(schedule: Schedule, tensor: Tensor) -> Iterator[Finding]:
    coverage, unit = schedule.coverage(tensor.name), "block" if schedule.takes_turns else "core"
    if amount := int(np.diff(coverage.races).sum()):
        reader, writer = (schedule.core_and_number(tile)[0] for tile in coverage.racing)
        yield Finding(
            "missing_sync",
            "error",
            f"One {unit} reads {_elements_of(schedule, tensor, amount)} that another writes, with no barrier between "
            f"them; first, {unit} {reader} reads what {unit} {writer} writes.",
            "Make every core wait at a barrier (SyncAll) between the stores and the load.",
            amount,
            "elements",
            **_at_conflict(schedule, tensor, coverage.races, coverage.racing, reading=True),
        )
