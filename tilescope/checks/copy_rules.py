"""The rules of the copy instructions. Breaking one is an error, but not one of the eight faults."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tilescope.base import words
from tilescope.base.arithmetic import BLOCK_BYTES, Array
from tilescope.model.case import Case
from tilescope.model.diagnostics import Finding
from tilescope.model.finding_kinds import KINDS
from tilescope.model.registry import is_built_in
from tilescope.schedule.events import Events, Flag, Kind
from tilescope.schedule.places import at_first
from tilescope.schedule.protocol import Schedule

MOST_PAD_BYTES = 32
MOST_BURSTS = 4095
_MOST_GAP_BLOCKS = 65_535  # of a DataCopy


class _Rule(NamedTuple):
    """It is broken by each copy whose amount is over the limit."""

    name: str
    amounts: Array
    limit: int
    message: str
    advice: str = ""  # if not the usual one


def copy_rule_findings(schedule: Schedule) -> Iterator[Finding]:
    events = schedule.evidence
    transfers = events.transfers * ~events.flagged(Flag.FRACTAL)
    for name, amounts, limit, message, advice in (
        *_common_rules(schedule.case, events),
        *_chip_rules(schedule.case, events),
    ):
        if (broken := (amounts > limit) & (transfers > 0)).any():
            total, worst = int(transfers[broken].sum()), int(amounts[broken].max())
            copies = words.count(total, "transfer") + ("" if events is schedule.summary else " of a sample")
            text = message.format(copies=copies, worst=f"{worst:,}", limit=f"{limit:,}", chip=schedule.case.chip.name)
            place = at_first(schedule, events, broken)
            yield Finding.of(name, text, total, "transfers", advice=advice or KINDS[name].advice, **place)


def _common_rules(case: Case, events: Events) -> Iterator[_Rule]:
    yield _Rule(
        "oversized_padding",
        events.pad,
        MOST_PAD_BYTES,
        "Up to {worst} B of padding is asked for in {copies}, and DataCopyPad allows {limit} B.",
    )
    yield _Rule(
        "too_many_bursts",
        events.bursts,
        MOST_BURSTS,
        "There are up to {worst} bursts in {copies}, and a copy takes {limit}.",
    )
    has_rows = (events.calls * events.bursts > 1) & ~events.flagged(Flag.MULTI_DIM)
    if case.chip.family == "950":  # whose DataCopyPad can lay its rows end to end
        has_rows &= ~(events.flagged(Flag.PAD_CALL) & (events.bursts > 1) & (events.pitch == events.burst_bytes))
    yield _Rule(
        "misaligned_ub",
        np.maximum(events.address % BLOCK_BYTES, has_rows * (events.pitch % BLOCK_BYTES)),
        0,
        "The UB address is up to {worst} B past a 32-byte boundary in {copies}.",
        "Make each place in a buffer, and the distance between its rows, a whole number of 32-byte blocks.",
    )


def _chip_rules(case: Case, events: Events) -> Iterator[_Rule]:
    family = case.chip.family
    if is_built_in(case.operator) and family not in case.operator.families:
        return  # it is labelled a what-if already
    gap = (events.stride - events.burst_bytes) * (events.bursts > 1)
    whole_blocks = events.flagged(Flag.WHOLE_BLOCKS)
    if family != "950":
        message = "The {chip} has no multi-dimensional load, which is asked for in {copies}."
        yield _Rule("unsupported_copy", events.flagged(Flag.MULTI_DIM), 0, message, "Load in bursts, or choose a 950.")
    if family == "310P":
        padded = events.flagged(Flag.PAD_CALL) | ((events.burst_bytes | gap) % BLOCK_BYTES != 0) | (events.pad > 0)
        message = "The {chip} has no DataCopyPad, which {copies} would need. It copies only whole 32-byte blocks."
        yield _Rule("unsupported_copy", padded, 0, message, "Round lengths to whole blocks, or choose a later chip.")
        whole_blocks = ~padded
    else:
        message = "Bursts lie up to {worst} B apart in {copies}, and on the {chip} a gap is at most {limit} B."
        yield _Rule("unsupported_copy", gap * ~whole_blocks, 2 ** (40 if family == "950" else 32) - 1, message)
    message = "Bursts lie up to {worst} B apart in {copies}, and the gap of a DataCopy is at most {limit} B."
    yield _Rule("unsupported_copy", gap * whole_blocks, _MOST_GAP_BLOCKS * BLOCK_BYTES, message)
    may_overlap = events.burst_bytes * (events.of(Kind.LOAD) & ~whole_blocks) if family == "950" else 0
    message = "A burst starts before the last one ends in {copies}, and the {chip} has no such copy."
    yield _Rule("unsupported_copy", -gap - may_overlap, 0, message)
