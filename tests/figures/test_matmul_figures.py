"""What a matmul's pictures say, of the textbook's and of one in C++."""

from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

import tilescope
from tilescope import figures
from tilescope.base.families import Pipe
from tilescope.cost import estimate
from tilescope.cost.roofline import roofline_of
from tilescope.cost.spans import Lanes
from tilescope.cost.waste import waste_findings
from tilescope.figures.matmul import picked
from tilescope.formats.links import from_link
from tilescope.formats.perfetto import trace
from tilescope.views import describe, stepping
from tilescope.views.matmul import Block, as_matrix, factors
from tilescope.views.source import Source
from tilescope.views.walk import Walk

ODD = "op=textbook_matmul&dtype=float16&a=100,77&b=77,120&base_m=32&base_n=48&base_k=32&cores=2"


def planned(link):
    return tilescope.plan(*from_link(link))


def notes(figure):
    return " ".join(note.text for note in figure.layout.annotations)


def draw_everything(plan):
    schedule = plan.schedule
    for tile in {0, schedule.n_tiles - 1}:
        core, number = schedule.core_and_number(tile)
        walk = Walk(plan, core, number)
        assert all(Walk(plan, core, number, at).sentence for at in (0, walk.length - 1)) and walk.rows and walk.contents
        assert stepping.selection_text(plan, core, number) and figures.lanes(plan, core, number).data
        assert figures.strips(plan, selected=(core, number)).data
    assert any("matrix product" in told for line in Source(plan).main_file.lines.values() for told in line.told)
    assert "Roofline" in figures.report_html(plan) and "Cube (M)" in trace(plan, count=2)
    assert 0 < plan.stats.balance <= 1
    roof = roofline_of(plan)
    assert 0 < roof.speed < min(roof.peak, roof.intensity * roof.l2) and roof.intensity <= roof.most_intensity


@pytest.mark.parametrize(
    "shapes", ["a=1,1&b=1,1", "a=1,300&b=300,70", "a=70,9&b=9,1", "a=16777216,16777216&b=16777216,999"]
)
def test_every_picture_is_drawn_at_any_size(shapes):
    draw_everything(planned(f"op=textbook_matmul&{shapes}"))


def test_a_blocks_strips_are_its_rows_of_a_and_its_columns_of_b():
    plan = planned(ODD)
    block, (a, b) = Block(plan.schedule, 11), factors(plan.schedule)
    assert block.stored(as_matrix(plan.schedule, "c")).pieces.tolist() == [[96, 100, 96, 120]]
    assert block.strip(a).pieces.tolist() == [[96, 100, 0, 32], [96, 100, 32, 64], [96, 100, 64, 77]]
    assert block.strip(b).pieces.tolist() == [[0, 32, 96, 120], [32, 64, 96, 120], [64, 77, 96, 120]]
    told = notes(figures.strips(plan, selected=(0, 11)))
    assert "4 × 24 sums, in 3 steps of up to 32 along K. a is loaded 3 times. b is loaded 4 times." in told
    assert picked(plan, 2.19, 2.19) == (0, 11) and picked(plan, 0.5, 2) is None


def test_each_memory_has_a_bar_and_an_overflow_shows():
    told = notes(figures.ub_bar(planned("op=textbook_matmul&dtype=float16&a=512,512&base_m=128&base_n=256&base_k=128")))
    assert "<b>L0B</b> 128 KiB of 64 KiB; 65,536 B too many" in told and "<b>L0A</b> 64 KiB of 64 KiB <b>" in told
    assert "<b>L1</b> 192 KiB of 512 KiB" in told and "<b>UB</b> 0 B" in told


@pytest.mark.parametrize("double", [False, True])
def test_the_steps_pass_through_four_pipes_in_the_estimated_time(double):
    plan = planned("op=textbook_matmul&dtype=float16&a=256,1024&b=1024,512&cores=2")
    whole = estimate(plan, double)
    spans = Lanes(plan, whole).window(0, 0, 16, 10_000).spans
    on = {pipe: [span for span in spans if span.pipe == pipe] for pipe in (Pipe.MTE2, Pipe.MTE1, Pipe.M, Pipe.FIX)}
    assert [len(lane) for lane in on.values()] == [128, 128, 64, 4]
    assert all(one.end <= other.start for lane in on.values() for one, other in pairwise(lane))
    assert all(load.end <= move.start for load, move in zip(on[Pipe.MTE2], on[Pipe.MTE1], strict=True))
    assert on[Pipe.M][15].end <= on[Pipe.FIX][0].start < on[Pipe.FIX][0].end <= on[Pipe.M][16].start
    assert spans[-1].end == pytest.approx(whole.microseconds, rel=0.15)


def test_the_peak_is_the_chips_and_other_plans_have_no_such_pictures():
    assert roofline_of(planned("op=textbook_matmul&dtype=float16&a=64,64")).peak == pytest.approx(354, abs=0.5)
    with pytest.raises(tilescope.Rejected, match="no Cube core multiplies"):
        figures.strips(tilescope.plan("textbook_add"))


@pytest.mark.cpp
@pytest.mark.parametrize("way", [0, 8], ids=["to GM", "through UB"])
def test_a_cpp_matmul_has_the_same_pictures_and_no_false_waste(way):
    tilescope.load_operators(Path(__file__).parents[1] / "cpp/cube/fused")
    plan = planned(f"op=fused&a=300,200&b=200,520&bias=520&way={way}")
    draw_everything(plan)
    schedule = plan.schedule
    assert [one.name for one in factors(schedule)] == ["a", "b"] and "of 24 Cube cores" in describe.summary(plan)
    c = as_matrix(schedule, schedule.lead.tensor)
    for element in range(0, c.size, 9973):
        block = Block(schedule, int(schedule.owners(c.name, np.array([element])).last[0]))
        row, column = divmod(element, 520)
        a, b = (block.strip(one).pieces for one in factors(schedule))
        assert a[:, 0].min() <= row < a[:, 1].max() and b[:, 2].min() <= column < b[:, 3].max()
    assert not {one.name for one in waste_findings(plan)} & {"empty_ub", "tiny_tail", "imbalance"}
