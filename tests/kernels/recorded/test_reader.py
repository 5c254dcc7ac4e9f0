"""Any rows at all, as a recorder might write them: every reader copes, and ordering faults equal a plain walk."""

from collections import defaultdict

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tilescope
import tilescope.figures
from tilescope.authoring import Operator, Tiling, Workspace
from tilescope.cost.timeline import timeline
from tilescope.kernels.recorded.kernel import Recorded
from tilescope.kernels.recorded.recording import ROW, LiveFault, RecordedBuffer, Recording
from tilescope.model import registry
from tilescope.schedule.events import Flag, Kind, Site
from tilescope.views import stepping

SIZE, BLOCKS = 24, 3  # bytes in each of x, y and the workspace
SEEDED = settings(derandomize=True, deadline=None, database=None)


def rows_of(numbers, counts):
    @st.composite
    def row(draw):
        kind = draw(st.sampled_from([*Kind, Kind.STORE, Kind.LOAD]))
        tensor = -1 if kind >= Kind.VECTOR else draw(st.integers(kind.verb == "store", 2))
        copies = kind <= Kind.STORE
        in_gm = draw(numbers), draw(counts) if copies else 1, draw(counts), draw(numbers) * copies
        in_ub = draw(st.integers(-1, 0)), draw(numbers), draw(counts), draw(counts)
        flags = draw(st.sampled_from([0, Flag.ATOMIC])) * (kind == Kind.STORE)
        return draw(st.integers(0, BLOCKS - 1)), kind, draw(st.integers(0, 1)), tensor, *in_gm, *in_ub, flags

    return st.lists(row(), max_size=12)


class Replay:
    def __init__(self, rows, faults=()):
        sites, buffers = [Site("k.cpp", 1, "DataCopy"), Site("k.cpp", 2, "Add")], [RecordedBuffer("b", 32, 2, 0, 0)]
        self.recording = Recording(np.array(rows, ROW), sites, buffers, faults)

    def record(self, job, inputs):
        return Recorded({"y": np.zeros(SIZE, np.uint8)}, self.recording)

    def plan(self):
        declared = {"dtypes": ["uint8"], "workspace": Workspace(), "examples": {}, "kernel": self}
        operator = Operator(
            name="replay", tiling=lambda case, why: Tiling(BLOCKS, {}, workspace_bytes=SIZE), **declared
        )
        with registry.adding({"replay": operator}):
            return tilescope.plan({"op": "replay", "inputs": {"x": [SIZE]}})


@pytest.fixture(autouse=True, scope="module")
def forgetful():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(registry, "_own", {})
        yield


def walk(rows, tensor):
    """The bytes that nothing writes, that cores write unordered, and that one reads while another writes."""
    passed, uses = [0] * BLOCKS, defaultdict(list)
    for core, kind, _, which, offset, bursts, length, stride, *_, flags in rows:
        passed[core] += kind == Kind.BARRIER
        for byte in (offset + burst * stride + at for burst in range(bursts) for at in range(length)):
            if which == tensor and 0 <= byte < SIZE:
                uses[byte].append((passed[core], core, "atomic" if flags else kind.verb))

    def meeting(one, others):
        pairs = ((byte, a, b) for byte in uses for a in uses[byte] for b in uses[byte])
        return {byte for byte, a, b in pairs if a[0] == b[0] and a[1] != b[1] and a[2] == one and b[2] in others}

    unwritten = {byte for byte in range(SIZE) if all(use[2] == "load" for use in uses[byte])}
    return unwritten, meeting("store", ("store", "atomic")), meeting("load", ("store", "atomic"))


@settings(SEEDED, max_examples=200)
@given(rows_of(st.integers(-4, SIZE), st.integers(0, 9)))
def test_barriers_and_atomics_order_what_a_walk_says(rows):
    plan = Replay(rows).plan()
    for number, tensor in ((1, "y"), (2, "workspace")):
        found = plan.schedule.coverage(tensor)
        sets = [
            {byte for ends in ranges for byte in range(*ends)} for ranges in (found.gaps, found.overlaps, found.races)
        ]
        assert tuple(sets) == walk(rows, number)
        for pair in filter(None, (found.overlapping, found.racing)):
            assert len({plan.schedule.core_and_number(one.tile)[0] for one in pair}) == 2
    assert tilescope.check(plan).verdict != "no faults"


wild = st.sampled_from([0, 1, 31, 4096, 2**31, 2**40])


@settings(SEEDED, max_examples=40)
@given(rows_of(wild | st.sampled_from([-1, -(2**40)]), st.sampled_from([0, 1, 33, 65_535])), st.integers(-1, 12))
def test_wild_rows_reach_every_reader_safely(rows, at):
    plan = Replay(rows, [LiveFault("queue_misuse", "Oops.", at % BLOCKS, at, -1)]).plan()
    assert "queue misuse" in tilescope.check(plan).verdict
    assert tilescope.estimate(plan).microseconds > 0 and timeline(plan).core == 0
    assert tilescope.figures.per_core(plan, tensor="workspace").data and tilescope.figures.per_tile(plan).data
    for tile in range(plan.stats.tiles):
        assert stepping.selection_text(plan, *plan.schedule.core_and_number(tile))
