import random

import numpy as np
import pytest
from random_cases import MAIN, plans

import tilescope
from tilescope import figures
from tilescope.base import words
from tilescope.figures.report import report_html
from tilescope.figures.style import CoreColours
from tilescope.figures.tensors import filling, run_pictures
from tilescope.formats.links import from_link
from tilescope.model.case import examples
from tilescope.views import describe, stepping
from tilescope.views.grid import Grid, View

HUGE = [
    "op=prelu&x=2^14,2^22,16",
    "op=prelu&x=2^30,33,31",
    "op=round&x=2^40&cores=4096",
    "op=minimum&x1=32,1,32,1,32,1,32,1&x2=32,1,32,1,32,1,32",
    "op=upsample_nearest&x=64,2048,2048,1024&output_size=4096,4096",
    "op=upsample_nearest&x=1,4096,2&output_size=2^39",
]
TINY = ["op=fill&dims=[]", "op=prelu&x=0,3", "op=upsample_nearest&x=1,2,2,2&output_size=0,4", "op=round&x=" + "1," * 32]


def plan_of(link):
    return tilescope.plan(*from_link(link))


def trace(figure, name):
    return next(one for one in figure.data if one.name == name)


@pytest.mark.parametrize("link", HUGE + TINY)
def test_figures_are_small_at_any_size(link):
    plan = plan_of(link)
    drawn = [figures.per_core(plan), figures.per_tile(plan), figures.ub_bar(plan), filling(plan)]
    drawn += run_pictures(tilescope.run(plan), Grid(plan.case)).values() if link in TINY else []
    assert all(0 < len(figure.to_json()) < 500_000 for figure in drawn)


@pytest.mark.parametrize("link", HUGE)
def test_any_tile_of_a_huge_case_can_be_stepped(link):
    plan = plan_of(link)
    core, tile = plan.schedule.core_and_number(plan.stats.tiles // 3 * 2 + 1)
    (stored,) = stepping.step(plan, core, tile).stores
    wanted = plan.case.operator.sources(plan.case, stored.at)
    assert all((source.elements == wanted[source.tensor]).all() for source in stored.sources)
    assert plan.schedule.coverage("y").exactly_once


def test_window_loads_along_a_very_long_axis_are_labelled_estimates():
    assert plan_of(HUGE[-1]).stats.estimated
    assert not plan_of(HUGE[-2]).stats.estimated


@pytest.mark.parametrize("op", MAIN)
def test_every_view_shows_the_elements_that_its_labels_name(op):
    rng = random.Random(0)
    for plan in plans(op, 15, seed=4):
        shape = plan.case.output_shape
        grid = Grid(plan.case, View(rng.choice(Grid(plan.case).choices), tuple(map(rng.randrange, shape))))
        row, column = rng.randrange(len(grid.rows)), rng.randrange(len(grid.columns))
        if (element := grid.elements[row, column]) < 0:
            continue
        assert (
            trace(figures.per_core(plan, view=grid.view), "cores").z[row][column]
            == stepping.origin(plan, int(element)).core
        )
        if 0 < len(grid.axes[0]) <= 4:
            index = np.unravel_index(element, shape)
            assert grid.labels(0)[row].strip("[]") == ",".join(str(index[axis]) for axis in grid.axes[0])


def test_a_one_element_tail_and_gap_stay_visible():
    plan = plan_of(f"op=minimum&x1=2^26,{10560 * 2 + 1}&x2=2^26,1")
    assert len(trace(figures.per_core(plan), "tail").x) and len(trace(figures.per_tile(plan), "tail").x)
    tail = plan_of("op=fill&dims=2^20,2^20").tiling["ubTailOfTailBlock"]
    gap = plan_of(f"op=fill&dims=2^20,2^20&edit=ubTailOfTailBlock:{tail - 1}")
    assert np.argwhere(trace(figures.per_core(gap), "unwritten").z).tolist() == [[111, 127]]


def test_examples_reach_every_mode():
    def keys(operator):
        return {tilescope.plan(case).tiling_key % 65536 for case in examples(operator).values()}

    operators = tilescope.operators()
    assert [len(keys(operators[op])) for op in MAIN] == [7, 4, 9, 8, 1]
    for operator in operators.values():
        if [item.name for item in operator.inputs] == ["x1", "x2"] and operator.group != "Teaching":
            assert len(keys(operator)) == 8, operator.name


def test_the_report_holds_the_case_and_asks_nothing_of_the_network():
    html = report_html(plan_of("op=round&x=65537&edit=ubTailOfTailBlock:100"))
    body = html[html.index("<body>") :]
    assert "unwritten_output" in body and "edit=ubTailOfTailBlock:100" in body
    assert "src=" not in body and "default-src 'none'" in html


def test_titles_and_ticks_stay_short_at_rank_25():
    layout = figures.per_core(plan_of("op=round&x=" + "2," * 25)).layout
    assert "y [2,2,2,2,2,2,2,2,2,…,2]" in layout.title.text
    assert max(map(len, layout.xaxis.labelalias.values())) <= 4 and layout.xaxis.title.text.startswith("flat axes")
    assert words.brief_shape([1024] * 4) == "[1024,1024,1024,1024]"


def test_an_empty_tensor_says_so_in_place_of_a_picture():
    plan = plan_of("op=prelu&x=0,3")
    pictures = run_pictures(run := tilescope.run(plan), Grid(plan.case))
    for figure in (figures.per_core(plan), pictures["x"], pictures["y"]):
        assert figure.layout.annotations[0].text.endswith("has no elements") and not figure.layout.xaxis.visible
    assert "is empty" in describe.output_verdict(run, run.report)[1]


def test_a_subtitle_explains_grey_cells_and_sampled_tails():
    plan = plan_of("op=round&x=65537&edit=ubTailOfTailBlock:100")
    pictures = run_pictures(tilescope.run(plan), Grid(plan.case))
    assert ["grey is NaN" in pictures[name].layout.title.text for name in "xy"] == [False, True]
    marked = run_pictures(run := tilescope.run(plan), Grid(plan.case), run.findings[0])
    assert "● unwritten output" in marked["y"].layout.title.text
    assert "some of" not in figures.per_tile(plan).layout.title.text
    assert "some of the tails" in figures.per_tile(plan_of("op=prelu&x=1024,1024,2^20")).layout.title.text


@pytest.mark.parametrize(
    ("link", "numbered"),
    [
        ("op=round&x=300,1001&cores=2", 2),
        ("op=round&x=300,1001&cores=8", 8),
        ("op=round&x=300,1001&cores=48", 0),
        ("op=round&x=30000001&cores=1024", 0),
        ("op=textbook_transpose&x=500,500&cores=8", 25),
    ],
)
def test_a_core_is_numbered_inside_its_own_cells_or_left_to_the_key(link, numbered):
    figure = figures.per_core(plan := plan_of(link))
    labels, cores = trace(figure, "core numbers"), trace(figure, "cores").z
    assert tuple(str(cores[int(y)][int(x)]) for x, y in zip(labels.x, labels.y, strict=True)) == labels.text
    assert len(labels.text) == numbered
    assert trace(figure, "key").marker.colorbar.ticktext[-1] == str(plan.block_dim - 1)


@pytest.mark.parametrize("cores", [2, 8, 48, 64])
def test_cores_grow_lighter_in_order_and_none_is_red(cores):
    rgb = np.array([list(bytes.fromhex(CoreColours(cores).colour(core)[1:])) for core in range(cores)]) / 255
    luminance = rgb**2.2 @ [0.2126, 0.7152, 0.0722]
    assert (luminance[2:] > luminance[:-2]).all() and np.abs(np.diff(luminance ** (1 / 3))).min() > 0.03
    assert (rgb[:, 0] < rgb[:, 1] + 0.08).all()


def test_a_tile_is_coloured_as_far_as_it_is_full():
    plan = plan_of("op=prelu&x=2,19,20000")
    empty = np.asarray(trace(figures.per_tile(plan), "empty").z)[0].reshape(3, -1).mean(axis=1) / 255
    assert np.allclose(1 - empty, [1, 1, 20000 % 8136 / 8136], atol=0.001)
