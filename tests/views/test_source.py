"""What the Source and Step tabs say of each kind of kernel."""

from dataclasses import replace
from pathlib import Path

import pytest
from cpp_operators import starter
from own_operators import PLAIN_STARTER, STARTER, line_of, scratch  # noqa: F401
from plain_kernels import planted

import tilescope
from tilescope import figures
from tilescope.checks import Report
from tilescope.figures.listing import listing
from tilescope.figures.style import DOUBT, FAULT
from tilescope.model.case import examples
from tilescope.schedule.events import Kind
from tilescope.views import describe
from tilescope.views.grid import Grid
from tilescope.views.lines import SourceLine
from tilescope.views.maps import CoreMap
from tilescope.views.source import Source
from tilescope.views.walk import Walk

pytestmark = pytest.mark.usefixtures("scratch")
CASE = {"op": "my_op", "inputs": {"x": [10_000]}, "cores": 2}


def copies(source):
    work = [one for file in source.files.values() for line in file.lines.values() for one in line.work.values()]
    return sum(one.calls for one in work if one.kind in (Kind.LOAD, Kind.STORE))


@pytest.mark.parametrize(("text", "load"), [(PLAIN_STARTER, "core.load"), (STARTER, "io.load")])
def test_a_line_has_its_calls_bytes_and_findings(text, load):
    Path("mine").mkdir()
    Path("mine/parts.py").write_text(text + "# <script>\n")
    Path("mine/__init__.py").write_text("from .parts import OPERATOR\n")
    tilescope.load_operators("mine")
    plan = tilescope.plan(CASE, {"tail": 2000})
    file = Source(plan, tilescope.check(plan).findings, 0).main_file
    remarks = file.lines[line_of(load, text)]
    assert (file.name, remarks.told, remarks.in_tile) == ("parts.py", ["3 loads, 39.8 KiB"], True)
    assert [finding.name for finding in remarks.findings] == ["read_out_of_bounds"]
    assert "# &lt;script&gt;" in listing(file) and "read out of bounds" in listing(file)


def test_a_line_lights_its_bursts_and_not_what_lies_between():
    Path("mine.py").write_text(PLAIN_STARTER.replace("index * length, n)", "0, 8, bursts=2, stride=32)"))
    tilescope.load_operators("mine.py")
    plan = tilescope.plan(CASE | {"inputs": {"x": [64]}})
    shown = CoreMap(plan.schedule, Grid(plan.case, tensor="x"))
    lit = SourceLine(plan, f"mine.py:{line_of('core.load', PLAIN_STARTER)}").cells_in(shown)
    assert shown.grid.elements[lit].tolist() == [*range(8), *range(32, 40)]


@pytest.mark.cpp
def test_a_call_lights_what_its_function_moves_and_shows_the_errors_there():
    kernel = starter(Path(), "my_op") / "op_kernel" / "my_op.cpp"
    kernel.write_text(text := kernel.read_text().replace("z, Exactly(count))", "z, Exactly(count / 2))"))
    tilescope.load_operators(kernel.parents[1])
    plan = tilescope.plan({"op": "my_op", "inputs": {"x": [4096], "y": [4096]}, "cores": 2})
    call = line_of("CopyOut(done", text)
    line = SourceLine(plan, f"op_kernel/my_op.cpp:{call}")
    assert line.tensors == ["z"] and line.cells_in(CoreMap(plan.schedule, Grid(plan.case))).mean() == 0.5
    file = Source(plan, tilescope.check(plan).findings, 0).main_file
    assert file.lines[call].in_tile and "unwritten_output" in [one.name for one in file.lines[call].leads_to]
    assert f"Called from op_kernel/my_op.cpp:{call} ←" in listing(file)


def test_a_doubt_is_neither_red_nor_green():
    plan = tilescope.plan({"op": "textbook_add", "inputs": {"x1": [17], "x2": [17]}})
    doubts = [replace(error, severity="doubt") for error in tilescope.check(plan).of("error")]
    report = Report(doubts, {})
    assert (describe.colour_of(report), describe.output_word(report)) == ("violet", "in doubt")
    assert describe.title(doubts[0]).endswith("?") and describe.verdict(report).startswith("in doubt")
    for draw in (figures.per_core, figures.per_tile):
        drawn = draw(plan, finding=describe.worst(report)).to_json()
        assert DOUBT in drawn and FAULT not in drawn


def test_only_the_selected_tiles_lines_are_marked():
    mine = planted("textbook_sum")
    plan, line = mine.run((5000,)).plan, line_of('core.store("y", 0, y)', mine.source)
    assert [Source(plan, tile=tile).main_file.lines[line].in_tile for tile in (0, 1)] == [True, False]


def test_every_built_in_operator_has_source_that_accounts_for_its_transfers():
    for operator in tilescope.operators().values():
        plan = tilescope.plan(next(iter(examples(operator).values())))
        source = Source(plan)
        assert copies(source) == plan.stats.transfers and "store" in listing(source.main_file), operator.name


@pytest.mark.cpp
def test_a_cpp_operator_has_source_and_steps(tmp_path):
    tilescope.load_operators(starter(tmp_path))
    plan = tilescope.plan({"op": "add_custom", "inputs": {"x": [5000], "y": [5000]}})
    source = Source(plan, tile=0)
    assert source.main_file.name == "op_kernel/add_custom.cpp" and copies(source) == plan.stats.transfers
    assert "DataCopyPad" in listing(source.main_file) and "op_kernel/add_custom.cpp:" in Walk(plan, 0, 0).sentence


def test_a_walk_goes_through_every_event_of_a_core_and_back():
    Path("mine.py").write_text(PLAIN_STARTER)
    tilescope.load_operators("mine.py")
    plan, walks, place = tilescope.plan(CASE), [], (0, 0)
    while place:
        walks.append(Walk(plan, 0, *place))
        place = walks[-1].beside(1)
    assert [walk.sentence.split()[4] for walk in walks] == ["loads", "runs", "runs", "stores"] * 2
    assert [walk.beside(-1) for walk in walks[1:]] == [(walk.tile, walk.at) for walk in walks[:-1]]
    x, y = walks[4].contents
    assert x.note == f"x 8,192 to 9,999, from line {line_of('core.load', PLAIN_STARTER)}" and "in tile 0" in y.note
    assert [span.state for span in x.spans] == ["stale", "data"]
