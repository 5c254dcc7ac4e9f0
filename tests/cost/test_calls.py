"""C++ kernels are timed by the longest path through their own calls and waits."""

import json

import numpy as np
import pytest
import timed_kernel
from timed_kernel import plan_of, source_of

from tilescope.base.families import Pipe
from tilescope.cost import estimate
from tilescope.cost.spans import Lanes
from tilescope.cost.tiles import time_tiles
from tilescope.figures.timeline import lanes
from tilescope.formats.perfetto import trace
from tilescope.model import registry
from tilescope.views.source import Source

pytestmark = pytest.mark.cpp


@pytest.fixture(scope="module", autouse=True)
def operator(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(registry, "_own", {})
        timed_kernel.load(tmp_path_factory.mktemp("timed"))
        yield


def running(plan):
    time = estimate(plan)
    return time.microseconds - time.starts.min()


@pytest.mark.parametrize(
    ("tile", "buffers", "cores"), [(4096, 1, 1), (4096, 2, 1), (1024, 2, 48), (8192, 1, 48), (128, 2, 4)]
)
def test_a_plain_pipeline_takes_what_its_tiles_would(tile, buffers, cores):
    plan = plan_of(tile * cores * 12, tile=tile, buffers=buffers, cores=cores)
    assert running(plan) * 1000 == pytest.approx(time_tiles(plan, buffers == 2).running.max(), rel=0.15)


def test_a_barrier_costs_the_overlap_and_is_named():
    free, held = estimate(plan_of()), estimate(plan_of(style="barriers"))
    assert held.microseconds > 1.7 * free.microseconds
    assert (free.limit, held.limit) == ("load", "waiting")
    assert f"PipeBarrier at {source_of('barrier')}" in held.reason and source_of("load") in free.reason


def test_with_one_buffer_the_wait_for_it_is_named():
    time = estimate(plan_of(buffers=1, style="exp"))
    assert time.limit == "waiting" and f"AllocTensor at {source_of('alloc')}" in time.reason


def test_scalar_accesses_take_their_time():
    time = estimate(plan_of(2**16, "scalar"))
    assert time.microseconds == pytest.approx(2**17 * 6.1e-3, rel=0.01)
    assert time.limit == "scalar" and source_of("scalar") in time.reason and time.microseconds > 100 * time.floor


def test_each_call_has_its_own_rate_and_a_reduction_pays_for_its_source():
    plain, exp, total = (estimate(plan_of(4096, style)).busy["vector"][0] for style in ("queues", "exp", "sum"))
    cycles = 1800 * (np.array([exp, total]) - plain)
    assert cycles == pytest.approx([22 + 4096 / 32, 22 + 4096 / 64 * 7])


def test_a_call_with_no_published_rate_leaves_no_ratio():
    time = estimate(plan_of(style="tanh"))
    assert time.untimed == ("Tanh",) and str(time).startswith("more than")
    assert "Tanh" in time.against_floor and "floor" not in time.against_floor


def test_cores_that_meet_go_at_the_slowest_ones_pace():
    apart, together = (estimate(plan_of(2**16, style, cores=2, turns=40)) for style in ("queues", "meeting"))
    assert apart.finishes[0] < apart.finishes[1] / 3
    assert together.finishes[0] > 0.85 * together.finishes[1] and source_of("adds") in together.reason
    spans = Lanes(together._plan, together).window(0, 0, 8, 1000).spans
    longest = max((span for span in spans if span.pipe == Pipe.MTE2), key=lambda span: span.end - span.start)
    assert longest.site.source == source_of("meeting") and longest.awaits is not None


def test_rows_that_straddle_lines_of_l2_cost_more():
    aligned, astride = (running(plan_of(tile * 48 * 64, tile=tile, cores=48)) / tile for tile in (1024, 1016))
    assert 1.05 < astride / aligned < 1.15


def test_l2_serves_what_was_read_lately_and_keeps_stores_that_no_load_displaces():
    elements, tile = 48 * 2**21, 8192  # 384 MiB of x
    once, lately, long_ago = (
        running(plan_of(elements, "rereading", 48, tile=tile, passes=passes, apart=apart))
        for passes, apart in ((1, 0), (2, 0), (2, 2**20))
    )
    assert lately < 1.15 * once and long_ago > 1.2 * lately
    usual, past = (running(plan_of(48 * 2**16, cores=48, tile=tile, past_l2=flag)) for flag in (0, 1))
    assert 0.5 < past / usual < 0.75


def test_lanes_do_one_thing_at_a_time_and_stalls_fill_their_gaps():
    plan = plan_of(style="barriers", cores=2)
    whole = estimate(plan)
    window = Lanes(plan, whole).window(1, 2**30, 8, 1000)
    assert window.tiles == range(24, 32) and max(span.end for span in window.spans) == pytest.approx(whole.finishes[1])
    for pipe in (Pipe.MTE2, Pipe.V, Pipe.MTE3):
        starts, ends = np.array([(span.start, span.end) for span in window.spans if span.pipe == pipe]).T
        assert starts[1:] == pytest.approx(ends[:-1])
    stalls = {(span.pipe, span.awaits): span.site.source for span in window.spans if span.awaits is not None}
    assert stalls[Pipe.MTE2, Pipe.MTE3] == source_of("barrier") and stalls[Pipe.V, Pipe.MTE2] == source_of("dequeue")
    assert Lanes(plan, whole).window(1, 0, 32, 20).is_cut


def test_the_figure_the_source_and_the_trace_show_stalls_and_shares():
    plan = plan_of(style="barriers")
    assert [bars.name for bars in lanes(plan).data] == ["stalls", "work"]
    lines = Source(plan).files["op_kernel/probe.cpp"].lines
    assert sum(remarks.share for remarks in lines.values()) == pytest.approx(1)
    assert any("of the critical path" in told for told in lines[int(source_of("load").split(":")[1])].told)
    events = json.loads(trace(plan))["traceEvents"]
    assert sum(event["args"].get("share", 0) for event in events) == pytest.approx(1, abs=0.001)
    assert any(event["name"] == "stall: PipeBarrier" for event in events)
