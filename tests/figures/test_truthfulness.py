"""What the pictures and their words claim is so."""

import numpy as np
import pytest

import tilescope
from tilescope import figures
from tilescope.figures.tensors import run_pictures
from tilescope.formats.links import from_link
from tilescope.model.case import examples
from tilescope.values.inputs import Inputs
from tilescope.views import describe
from tilescope.views.grid import Grid
from tilescope.views.maps import CoreMap, Extents, TileMap


def plan_of(link):
    return tilescope.plan(*from_link(link))


def names(figure):
    return [trace.name for trace in figure.data]


@pytest.mark.parametrize("link", ["op=prelu&x=1024,1024,2^20", "op=minimum&x1=2^26,21121&x2=2^26,1"])
def test_sampled_tails_are_real_and_form_no_clusters(link):
    plan = plan_of(link)
    for shown in (CoreMap(plan.schedule, Grid(plan.case)), TileMap(plan.schedule)):
        tails = shown.tails()
        assert not tails.complete and Extents(plan.schedule, tails.tiles).is_tail.all()
        assert len(set(tails.rows)) == len(tails.rows) >= plan.stats.cores_used
        assert np.ptp(tails.columns) <= 1


def test_a_mode_has_one_colour_in_every_sweep():
    case = tilescope.Case("prelu", inputs={"x": [8, 64, 56]})
    colours = []
    for channels in ("1,2,64", "64,2048"):
        drawn = figures.sweep_map(tilescope.sweep(case, {"C": channels, "L": "1,56,9000"}))
        colours.append({one.name: one.marker.color for one in drawn.data if "key" in one.name})
    shared = colours[0].keys() & colours[1].keys()
    assert colours[0].keys() != colours[1].keys() and len(shared) > 1
    assert all(colours[0][mode] == colours[1][mode] for mode in shared)
    assert len(set(colours[0].values())) == len(colours[0])


def test_compare_gives_a_chip_no_cores_that_it_lacks_and_calls_no_tie_worse():
    plans = [plan_of(f"op=prelu&x=64,64,56,56&soc={chip}") for chip in ("910B2", "910B4")]
    notes = [[note.text for note in figure.layout.annotations] for figure in figures.per_tile_alike(plans)]
    assert notes == [["8 idle cores"], ["there are only 40 cores"]]
    rows = tilescope.compare(plan_of("op=round&x=2^24"), plan_of(f"op=round&x={2**24 + 1}")).rows()
    ties = [row["change"] for row in rows if row["part"] == "figure" and row["A"] == row["B"]]
    assert ties and set(ties) == {"about the same"}


def test_an_empty_case_has_no_balance():
    assert describe.key_figures(plan_of("op=prelu&x=0,3"))["Balance"] == "n/a"


def test_a_fault_with_no_elements_on_the_map_marks_its_tile():
    plan = plan_of("op=textbook_add&x1=17&x2=17")
    finding = next(one for one in tilescope.run(plan).findings if one.name == "read_out_of_bounds")
    for draw in (figures.per_core, figures.per_tile):
        assert finding.name in names(draw(plan, finding=finding))


def test_input_and_output_share_a_scale_and_no_difference_is_no_picture():
    plan = plan_of("op=prelu&x=2,19,200")
    pictures = run_pictures(tilescope.run(plan, values="waves"), Grid(plan.case))
    x, y, weight = ((figure.data[0].zmin, figure.data[0].zmax) for figure in pictures.values())
    assert list(pictures) == ["x", "y", "weight"] and x == y != weight
    assert "its own colour scale" in pictures["weight"].layout.title.text


def test_waves_are_finite_and_varied_in_every_dtype():
    for operator in tilescope.operators().values():
        for case in examples(operator).values():
            for name in list(case.inputs)[:1]:
                size = case.sizes[name]
                values = Inputs(case, "waves").at(name, np.arange(0, size, size // 499 or 1)).astype(np.float64)
                assert np.isfinite(values).all() and (size < 64 or np.ptp(values) > 0), case
