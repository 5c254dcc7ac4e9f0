"""The cost model against published timings, and its timeline and trace against the model."""

import json
import re
from itertools import pairwise

import numpy as np
import pytest
from own_operators import ROOT, scratch  # noqa: F401

import tilescope
from benchmarks import timing
from tilescope.base.chips import CHIPS
from tilescope.cli import main
from tilescope.cost import duration, estimate
from tilescope.cost.timeline import MOST_TILES, timeline
from tilescope.figures.timeline import finishing_times, lanes
from tilescope.formats.perfetto import trace
from tilescope.model.case import examples

MANUAL = " ".join((ROOT / "docs" / "timing.md").read_text(encoding="utf-8").split())
MAIN = ("prelu", "upsample_nearest", "round", "minimum", "fill", "textbook_add")
EXAMPLES = [case for name in MAIN for case in examples(tilescope.operators()[name]).values()]
HUGE = {"op": "prelu", "inputs": {"x": [2**20, 2**10, 2**10]}}


def add(elements, edit=None, **more):
    case = {"op": "textbook_add", "inputs": {"x1": [elements]}, "attrs": {"tile": 4096, "buffers": 1}}
    return tilescope.plan(case | more, edit)


@pytest.mark.parametrize("soc", timing.ADD)
def test_the_first_four_add_timings_are_within_a_quarter(soc):
    for *setup, measured in timing.ADD[soc][:4]:
        assert timing.add(soc, *setup).microseconds == pytest.approx(measured, rel=0.25)


def test_the_published_lessons_hold():
    one, many, single, double = (timing.add(timing.A2, *row[:3]) for row in timing.ADD[timing.A2][:4])
    speedup, gain = one.microseconds / many.microseconds, single.microseconds / double.microseconds - 1
    assert speedup == pytest.approx(22.5, rel=0.1) and 0 < gain < 0.03
    assert (one.limit, double.limit) == ("load", "memory")
    assert (single.double_buffered, double.double_buffered) == (False, True)
    assert f"{speedup:.1f} times faster" in MANUAL and f"gains {gain:.1%}" in MANUAL


@pytest.mark.usefixtures("scratch")
def test_the_manual_shows_what_the_model_gives():
    add, *others = timing.tables()
    bypassing = "\n".join(line for line in add.splitlines() if "bypass" in line)
    fitted = "\n".join(line for line in add.splitlines() if "bypass" not in line)
    for table in (fitted, bypassing, *others):
        errors = [int(error) for error in re.findall(r"([+-]\d+)%", table)]
        assert f"| {min(errors):+}% to {max(errors):+}% |" in MANUAL


def test_each_limit_is_named():
    assert estimate(add(8)).limit == "launch"
    assert estimate(add(2**20, attrs={"tile": 8})).limit == "small transfers"
    assert estimate(tilescope.plan({"op": "fill", "attrs": {"dims": [2**24]}, "cores": 1})).limit == "store"


def test_time_grows_with_size_and_memory_bounds_it():
    small, large = (estimate(add(2**power)).microseconds for power in (30, 40))
    assert large / small == pytest.approx(1024, rel=0.01)
    assert large * 1e-6 >= 3 * 4 * 2**40 / 1.8e12  # the published peak
    assert len(add(2**40).schedule.census.core) == len(add(2**30).schedule.census.core)


def test_the_busier_core_finishes_later_and_extra_blocks_queue():
    finishes = estimate(add(8 * 4097, cores=2)).finishes
    assert finishes[0] > finishes[1]
    queued = estimate(add(2**16, {"block_dim": 4}, cores=2))
    assert queued.starts[2:] == pytest.approx(queued.finishes[:2])


def test_every_chip_has_constants():
    times = {soc: estimate(add(2**26, soc=soc)).microseconds for soc in CHIPS}
    assert times["950DT_9581"] < times["950PR_9589"] < times["310P3"] < times["310B1"] < times["310B4"]


@pytest.mark.parametrize("double", [False, True])
def test_timelines_keep_their_order_and_end_when_the_model_says(double):
    for case in EXAMPLES:
        plan = tilescope.plan(case)
        whole = estimate(plan, double)
        core = int(whole.finishes.argmax())
        line = timeline(plan, core, 2**60, 2048, double)
        assert line.tiles.stop == plan.schedule.tiles_per_core[core]
        (load, vector, store), (loaded, computed, stored), depth = line.starts + 1e-6, line.ends, 1 + double
        assert (loaded <= vector).all() and (computed <= store).all(), "a step waits for its data"
        assert (line.ends[:, :-1] <= line.starts[:, 1:] + 1e-6).all(), "a lane does one thing at a time"
        assert (computed[:-depth] <= load[depth:]).all() and (stored[:-depth] <= vector[depth:]).all()
        assert stored[-1] == pytest.approx(whole.microseconds, rel=0.1), case


def test_double_buffering_never_costs_time_and_gains_nothing_on_one_tile():
    for plan in map(tilescope.plan, EXAMPLES):
        single, double = (estimate(plan, flag).microseconds for flag in (False, True))
        assert double == pytest.approx(single) if plan.schedule.tiles_per_core.max() == 1 else double <= single * 1.001


def test_only_double_buffering_loads_during_a_computation():
    single, double = (timeline(add(2**16, cores=1), double_buffered=flag) for flag in (False, True))
    assert single.starts[0, 1] == pytest.approx(single.ends[1, 0])
    assert single.starts[0, 1] < single.ends[2, 0]  # but a store overlaps the next load either way
    assert double.starts[0, 1] == pytest.approx(double.ends[0, 0])


def test_a_window_agrees_with_playing_every_tile():
    plan = add(2**22, cores=2)
    everything, window = timeline(plan, 1, 0, 512), timeline(plan, 1, 400, 8)
    assert window.tiles == range(400, 408)
    assert window.ends == pytest.approx(everything.ends[:, 400:408], rel=0.002)


@pytest.mark.parametrize(
    "case",
    [HUGE, {"op": "round", "inputs": {"x": [1]}}, {"op": "prelu", "inputs": {"x": [0], "weight": [1]}},
     {"op": "textbook_add", "inputs": {"x1": [2**30]}, "cores": 4096}],
)  # fmt: skip
def test_figures_are_small_and_say_that_they_are_estimates(case):
    plan = tilescope.plan(case)
    for figure in (lanes(plan, 0, 2**22, 256), finishing_times(plan, 0)):
        assert len(text := figure.to_json()) < 500_000 and "Estimated" in text


def test_a_trace_is_bounded_and_its_slices_never_overlap():
    events = json.loads(trace(tilescope.plan(HUGE), first=10**6, count=10**9))["traceEvents"]
    threads = {}
    for event in events:
        if event["ph"] == "X":
            threads.setdefault(event["tid"], []).append(np.rint([event["ts"] * 1e3, event["dur"] * 1e3]).tolist())
    assert len(threads) == 40 * 4 and sum(map(len, threads.values())) <= 3 * MOST_TILES + 40
    assert all(sum(one) <= other[0] for slices in threads.values() for one, other in pairwise(slices))


def test_the_trace_command(tmp_path, capsys):
    path, command = tmp_path / "trace.json", ["trace", "fill", "2^40"]
    assert main([*command, "--core", "3", "--first", "500,000", "--tiles", "2", "-o", str(path)]) == 0
    events = json.loads(path.read_text())["traceEvents"]
    assert [event["args"]["tile"] for event in events if event["name"] == "store"] == [500000, 500001]
    assert "estimate" in capsys.readouterr().err
    for option, value, cause in (
        ("--core", "64", "last core is 63"),
        ("--tiles", "0", "window"),
        ("--first", "soon", "--first"),
        ("-o", str(tmp_path / "no" / "folder"), "folder"),
    ):
        assert main([*command, option, value]) == 2
        assert cause in capsys.readouterr().err


def test_durations_have_three_figures():
    assert [duration(us) for us in (1.234, 306.58, 6909.6, 2.82e9)] == ["1.23 µs", "307 µs", "6.91 ms", "2,820 s"]
