import random

import numpy as np
import pytest
from random_cases import MAIN, plans

import tilescope
from tilescope import figures
from tilescope.case import examples
from tilescope.figures.report import report_html
from tilescope.figures.tensors import filling, run_pictures
from tilescope.links import from_link
from tilescope.views import stepping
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
    assert all((operand.sources == wanted[operand.tensor]).all() for operand in stored.operands)
    assert plan.schedule.coverage.exactly_once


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
        if grid.axes[0]:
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
