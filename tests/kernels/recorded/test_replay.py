"""Every built-in example's transfers, replayed as a recording, give the loop nests' figures and address findings."""

from dataclasses import replace

import numpy as np
import pytest

import tilescope
from tilescope.base.arithmetic import expand_counts
from tilescope.checks.addresses import address_findings
from tilescope.checks.copy_rules import copy_rule_findings
from tilescope.checks.ub import ub_findings
from tilescope.kernels.products.program import CountedMatmul
from tilescope.kernels.python.kernel import PlainKernel
from tilescope.kernels.recorded.recording import ROW, RecordedBuffer, Recording
from tilescope.kernels.recorded.schedule import RecordedSchedule
from tilescope.model.case import examples
from tilescope.model.job import Job
from tilescope.schedule.events import Flag, Kind
from tilescope.schedule.stats import measure
from tilescope.search.variables import assign, sizes

NESTS = [
    operator
    for operator in tilescope.operators().values()
    if not isinstance(operator.kernel, PlainKernel | CountedMatmul)
]


def replayed(plan):
    """Each call as a recorder would note it. A multi-dimensional load becomes one copy of the same bytes."""
    schedule = plan.schedule
    events = schedule.events(np.arange(schedule.n_tiles))
    events = events.take(np.lexsort([events.site, events.tile]))
    event, call = expand_counts(events.calls)
    events, rows = events.take(event), np.zeros(len(event), ROW)
    listed = [one for core in range(plan.block_dim) for one in schedule.transfers(core)]
    offsets = events.start.copy()
    offsets[events.is_copy] = [one.offset for one in listed]
    for name in ("core", "kind", "site", "tensor", "bursts", "stride", "buffer", "pitch", "pad"):
        rows[name] = getattr(events, name)
    rows["offset"], rows["length"] = offsets * schedule.itemsizes[events.tensor], events.burst_bytes
    rows["at"] = call * np.where(events.flagged(Flag.MULTI_DIM), 32, events.pitch)
    rows["buffer"][events.of(Kind.VECTOR)] = -1
    ends = np.cumsum([0, *(buffer.n_bytes * buffer.depth for buffer in schedule.buffers)]).tolist()
    buffers = [RecordedBuffer(*buffer[:3], at, -1) for buffer, at in zip(schedule.buffers, ends, strict=False)]
    job = Job(plan.case, plan.tiling_key, plan.block_dim, plan.tiling)
    return RecordedSchedule(job, Recording(rows, schedule.sites, buffers))


def halved(case):
    longest = max(sizes(case), key=lambda size: size.value_in(case))
    return assign(case, {longest: longest.value_in(case) // 2})


def findings(schedule):
    return [*ub_findings(schedule), *address_findings(schedule), *copy_rule_findings(schedule)]


@pytest.mark.parametrize("operator", NESTS, ids=lambda operator: operator.name)
def test_examples(operator):
    for name, case in examples(operator).items():
        plan = tilescope.plan(case)
        while plan.stats.transfers > 2**15:  # too many to record, so it is cut to fewer
            plan = tilescope.plan(case := halved(case))
        recorded = replayed(plan)
        stats, expected = measure(recorded), plan.stats
        if any(buffer.holds for buffer in plan.schedule.declared.values()):  # a recording knows only a slot's bytes
            stats = replace(stats, tile_fill=expected.tile_fill, ub_fill=expected.ub_fill)
        assert stats == expected and np.array_equal(stats.traffic, expected.traffic), name
        assert findings(recorded) == findings(plan.schedule), name
        some = np.arange(0, case.sizes["y"], 997)
        assert (recorded.owners("y", some).last == plan.schedule.owners("y", some).last).all(), name


@pytest.mark.parametrize(
    ("case", "edit"),
    [
        ({"op": "round", "inputs": {"x": [65537]}}, {"ubTailOfTailBlock": 100}),
        ({"op": "round", "inputs": {"x": [65537]}}, {"ubTailOfFormerBlock": 4000}),
        ({"op": "prelu", "inputs": {"x": [8, 5, 600]}}, {"innerSize": 608}),
        ({"op": "prelu", "inputs": {"x": [8, 5, 600]}}, {"tileLength": 100}),
    ],
)
def test_broken_plans(case, edit):
    plan = tilescope.plan(case, edit)
    assert findings(replayed(plan)) == findings(plan.schedule) != []
