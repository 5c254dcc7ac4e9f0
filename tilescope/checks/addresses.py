"""Faults that follow from addresses in global memory alone, at any size and with no tensors."""

from collections.abc import Iterator

import numpy as np

from tilescope.base import words
from tilescope.base.arithmetic import BLOCK_BYTES, Array, round_up
from tilescope.model.diagnostics import Finding
from tilescope.model.finding_kinds import KINDS, Severity
from tilescope.model.premises import Cause, Reason
from tilescope.model.tensors import Tensor
from tilescope.schedule.coverage import Accessor
from tilescope.schedule.events import Events, Flag
from tilescope.schedule.places import Place, at_first, at_ranges, at_row
from tilescope.schedule.protocol import Schedule


def address_findings(schedule: Schedule) -> Iterator[Finding]:
    yield from _out_of_bounds(schedule)
    for tensor in _written(schedule):
        for check in (_gaps, _overlaps, _races):
            yield from check(schedule, tensor)


def unchecked_addresses(schedule: Schedule) -> dict[str, Reason]:
    unchecked: dict[str, Reason] = {}
    coverages = [schedule.coverage(tensor.name) for tensor in _written(schedule)]
    if not all(coverage.compared for coverage in coverages):
        reason = Reason(Cause.LIMIT, "The accesses to the same bytes are too many to tell whether all are ordered.")
        unchecked |= dict.fromkeys(("write_overlap", "missing_sync"), reason)
    if not all(coverage.located for coverage in coverages):
        reason = Reason(Cause.LIMIT, "The stores do not cover the output exactly once, and are too scattered to list.")
        unchecked |= dict.fromkeys(("unwritten_output", "write_overlap"), reason)
    return unchecked | dict(schedule.unchecked)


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


def _at_conflict(schedule: Schedule, tensor: Tensor, ranges: Array, blamed: Accessor, reading: bool = False) -> Place:
    place = at_ranges(schedule, tensor.name, ranges, blamed.tile, reading)
    return place | schedule.sites[blamed.site].place if blamed.site >= 0 else place


def _overlaps(schedule: Schedule, tensor: Tensor) -> Iterator[Finding]:
    coverage, unit = schedule.coverage(tensor.name), "block" if schedule.takes_turns else "core"
    if amount := int(np.diff(coverage.overlaps).sum()):
        numbers = sorted(schedule.core_and_number(one.tile)[0] for one in coverage.overlapping)
        cores = (
            words.listed(map(schedule.core_name, numbers)) if schedule.mix.cube else f"{unit}s {words.listed(numbers)}"
        )
        yield Finding.of(
            "write_overlap",
            f"More than one {unit} writes {_elements_of(schedule, tensor, amount)}; {cores} are the first to race.",
            amount,
            "elements",
            **_at_conflict(schedule, tensor, coverage.overlaps, coverage.overlapping[0]),
        )


def _races(schedule: Schedule, tensor: Tensor) -> Iterator[Finding]:
    coverage, unit = schedule.coverage(tensor.name), "block" if schedule.takes_turns else "core"
    if not (amount := int(np.diff(coverage.races).sum())):
        return
    (load, store), elements = coverage.racing, _elements_of(schedule, tensor, amount)
    reader, writer = (schedule.core_and_number(one.tile)[0] for one in coverage.racing)
    if reader == writer:
        first, blamed = sorted(coverage.racing, key=lambda one: one.time)
        ours, theirs = (schedule.sites[one.site] for one in (blamed, first))
        verb, doing = ("reads", "writing") if blamed is load else ("writes", "reading")
        message = (
            f"{ours.operation} {verb} GM that {theirs.operation} at {theirs.told} may still be {doing}: nothing makes "
            f"the {blamed.pipe.name} pipe wait for {first.pipe.name}. In all that concerns {elements}."
        )
        advice = f"Set and wait for a flag of {first.pipe.name}_{blamed.pipe.name} between them."
    else:
        blamed, where = load, f" at {schedule.sites[store.site].told}" if schedule.sites[store.site].source else ""
        message = (
            f"One {unit} reads {elements} that another writes, with no barrier or flag between them; "
            f"first, {schedule.core_name(reader)} reads what {schedule.core_name(writer)} writes{where}."
        )
        advice = (
            "Make every core wait at a barrier (SyncAll) between the stores and the load. A flag serves only if it is "
            "set after the first access, by that core and on that pipe, and the other core waits for it."
        )
    place = _at_conflict(schedule, tensor, coverage.races, blamed, reading=blamed is load)
    yield Finding.of("missing_sync", message, amount, "elements", advice=advice, **place)
