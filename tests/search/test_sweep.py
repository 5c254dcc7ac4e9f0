import csv
import itertools
import json
from pathlib import Path

import pytest

import tilescope
from tilescope import Case, Rejected
from tilescope.cli import main
from tilescope.figures.sweeps import curves, point_under, sweep_map
from tilescope.model import registry
from tilescope.model.case import examples
from tilescope.search.measures import MEASURES
from tilescope.search.sweep.spans import read_span
from tilescope.search.sweep.sweeping import counterpart
from tilescope.search.variables import assign, find_variable

ROUND = Case("round", inputs={"x": [1000]})
PRELU = Case("prelu", inputs={"x": [8, 64, 56]})
RESIZE = Case("upsample_nearest", "float16", {"x": [1, 480, 270, 3]}, {"output_size": [960, 540]})


@pytest.fixture
def own_operators(monkeypatch):
    monkeypatch.setattr(registry, "_own", {})
    tilescope.load_operators(Path(__file__).with_name("searched_operators.py"))


def moved(case, name, value):
    return assign(case, {find_variable(case, name): value}).inputs


@pytest.mark.parametrize(("values", "points"), [("60000..70000", 8), ("1..1e7 even", 2), ("3..2^34", 5)])
def test_finds_round_idling_a_third_of_its_cores(values, points):
    cliffs = tilescope.sweep(ROUND, {"x": values}, points=points, detail="figures").cliffs
    (cliff,) = [cliff for cliff in cliffs if cliff.value == 65537]
    assert cliff.changes == ["cores used 64 → 43"]
    assert cliff.place == "x[0] 65,536 → 65,537" and "faster" in cliff.account
    assert cliff.to_dict()["cliff"]["time_change"].startswith("faster")
    assert cliff.cause == "How many elements does a core take? 1,024 → 1,536"


@pytest.mark.parametrize(("values", "points"), [("2700..2800", 3), ("1..100000 even", 2)])
def test_the_worst_cliff_of_upsample_nearest_is_at_2731(values, points):
    cliff = tilescope.sweep(RESIZE, {"output W": values}, points=points, detail="figures").cliffs[0]
    assert (cliff.value, cliff.before.tiling_key, cliff.after.tiling_key) == (2731, 1001, 1002)
    assert "transfers 3,840 → 2,623,680" in cliff.changes and "yes → no" in cliff.cause


def test_a_coarse_grid_finds_the_cliffs_that_every_value_does():
    coarse, every = (tilescope.sweep(PRELU, {"C": "1..200"}, points=n, detail="figures") for n in (2, 200))
    assert len(every.points) == 200
    assert {cliff.value for cliff in coarse.cliffs} == {cliff.value for cliff in every.cliffs} >= {2, 6, 32}


def test_more_work_alone_is_no_cliff():
    many_rows = Case("prelu", inputs={"x": [1, 40, 2000]})
    assert not tilescope.sweep(many_rows, {"N": "1..8"}).cliffs


def test_faults_and_refusals_come_first_on_whichever_side():
    (cliff,) = tilescope.sweep(RESIZE, {"ub": "64KiB..256 KiB"}, points=3).cliffs
    assert (cliff.kind, cliff.value, cliff.worse.case.ub_bytes) == ("fault", 163840, 163839)
    assert cliff.changes == ["UB overflow ends"]
    cliff = tilescope.sweep(RESIZE, {"cores": "1..64"}, points=4).cliffs[0]
    assert (cliff.kind, cliff.value) == ("refusal", 51) and "at most 50 cores" in cliff.cause


def test_cliffs_that_repeat_are_cut_short_and_say_so():
    case = {"op": "textbook_add", "inputs": {"x1": [8]}}
    assert not any(point.faults for point in tilescope.sweep(case, {"x1": "8..64 step 8"}).points)
    swept = tilescope.sweep(case, {"x1": "4..200 step 4"})
    assert sum(cliff.kind == "fault" for cliff in swept.cliffs) == 32 and "Some kinds repeat" in swept.cliff_summary


def test_linked_sizes_move_together(own_operators):
    assert moved(PRELU, "c", 5) == moved(PRELU, "weight", 5) == {"x": (8, 5, 56), "weight": (5,)}
    assert moved(Case("prelu", inputs={"x": [8, 2, 1], "weight": [1]}), "x.2", 5) == {"x": (8, 2, 5), "weight": (1,)}
    broadcast = Case("minimum", inputs={"x1": [7, 1, 7], "x2": [3, 7]})
    assert moved(broadcast, "x2[-1]", 9) == {"x1": (7, 1, 9), "x2": (3, 9)}
    assert moved(broadcast, "X1 [0]", 9) == {"x1": (9, 1, 7), "x2": (3, 7)}
    product = Case("search_product", inputs={"x": [8, 8], "w": [8, 8]})
    assert moved(product, "x[1]", 3) == {"x": (8, 3), "w": (3, 8)}


def test_a_users_tail_bug_and_crash_are_cliffs(own_operators):
    swept = tilescope.sweep(Case("search_lost_tail", inputs={"x": [1]}), {"x": "1..2000"}, points=2)
    assert (swept.cliffs[0].value, swept.cliffs[0].changes[0]) == (1025, "unwritten output begins")
    cliff = tilescope.sweep(Case("search_crash", inputs={"x": [1]}), {"x": "4200..6000"}, points=2).cliffs[0]
    assert (cliff.kind, cliff.value) == ("fault", 5001) and "ZeroDivisionError" in cliff.cause


@pytest.mark.parametrize(
    ("name", "texts", "values"),
    [
        (
            "x",
            ["1..4", "1 to 4", "1-4", "4..1", "1:4", "[1, 2, 3, 4]", "1 2 3 4", "1，2，3，4", range(1, 5)],
            (1, 2, 3, 4),
        ),
        ("x", ["1,024..2^11 step 512", "1024:2048:512", "2048;1024;1536"], (1024, 1536, 2048)),
        ("x", ["1..1000 log"], (1, 10, 100, 1000)),
        ("decimals", ["-2..1", "-2 - 1", "-2,-1,0,1", "-2 -1 0 1"], (-2, -1, 0, 1)),
        ("ub", ["1KiB..4 KiB", "1 KiB, 2 KiB, 3k, 4096", "1k-4k"], (1024, 2048, 3072, 4096)),
        ("dtype", ["fp16, Float32"], ("float16", "float32")),
    ],
)
def test_values_as_people_type_them(name, texts, values):
    for text in texts:
        assert read_span(ROUND, find_variable(ROUND, name), text, 4).values == values, text


@pytest.mark.parametrize(
    ("text", "values", "is_told"),
    [
        ("65,537", (65, 537), True),
        ("65,536, 65,537", (65536, 65537), True),
        ("512; 1,024", (512, 1024), True),
        ("65537", (65537,), False),
        ("1,2,4", (1, 2, 4), False),
        ("64; 128", (64, 128), False),
    ],
)
def test_a_comma_that_could_group_thousands_is_never_read_in_silence(text, values, is_told):
    span = read_span(ROUND, find_variable(ROUND, "x"), text, 8)
    assert (span.values, bool(span.ambiguity)) == (values, is_told)


def test_float_bool_and_choice_attributes():
    swept = tilescope.sweep(RESIZE, {"scale_w": "0.1..0.3 step 0.1", "exact": None})
    assert [span.values for span in swept.spans] == [(0.1, 0.2, 0.3), (False, True)]
    assert [point.tiling_key for point in tilescope.sweep(RESIZE, {"format": "nhwc,nchw"}).points] == [1001, 1003]


@pytest.mark.parametrize(
    ("vary", "cause"),
    [
        ({"z": None}, r"no 'z' to vary. Choose x\[0\] \(N\)"),
        ({"C": "a..b"}, "'a' is not a whole number"),
        ({"C": "1,024"}, "thousands separator"),
        ({"C": "0..9 log"}, "above 0"),
        ({"C": "1..9 step 0"}, "above 0"),
        ({"C": "1..2^40 step 1"}, "1,024 values"),
        ({"C": range(2**70)}, "1,024 values"),
        ({"C": 5}, "Give a range"),
        ({"cores": "1..5000"}, "4,096"),
        ({"C": None, "weight": None}, "two different"),
        ({"C": range(200), "L": range(200)}, "limit is 8,192"),
        ({}, "one or two"),
    ],
)
def test_a_wrong_sweep_names_its_cause(vary, cause):
    with pytest.raises(Rejected, match=cause):
        tilescope.sweep(PRELU, vary)


def test_a_map_agrees_with_plan_and_lists_a_straight_edge_once():
    swept = tilescope.sweep(PRELU, {"C": "1..4096", "L": "1..4096"})
    assert [len(span.values) for span in swept.spans] == [64, 64]
    for across, up in itertools.product((0, 40, 63), repeat=2):
        channels, row = swept.spans[0].values[across], swept.spans[1].values[up]
        made = tilescope.plan({"op": "prelu", "inputs": {"x": [8, channels, row]}})
        assert (point_under(swept, across, up).case, swept.at(across, up).tiling_key) == (made.case, made.tiling_key)
    edges = [(cliff.variable, cliff.value, cliff.before.tiling_key, cliff.after.tiling_key) for cliff in swept.cliffs]
    assert edges.count(("x[1]", 32, 1, 4)) == 1


def test_maps_and_curves_mark_refusals_and_faults():
    swept = tilescope.sweep(RESIZE, {"cores": [8, 48, 64], "ub": [1000, 200000]}, detail="faults")
    for figure in (None, *MEASURES):
        marks = {trace.name: list(trace.x) for trace in sweep_map(swept, figure).data if trace.type == "scatter"}
        assert (marks["refused"], marks["fault"]) == ([2, 2], [0, 1])
    swept = tilescope.sweep(RESIZE, {"cores": [8, 64]})
    drawn = {trace.name: trace for trace in curves(swept).data}
    assert min(drawn["refused"].x) == 51 == point_under(swept, 51.2, 0).case.cores
    assert "estimated time" in drawn


def test_the_largest_map_stays_small():
    case = Case("minimum", "float16", {"x1": [64, 100], "x2": [100]})
    swept = tilescope.sweep(case, {"x1.0": range(1, 65), "ub": range(0, 128 * 32, 32)})
    assert len(swept.points) == 8192 and len(sweep_map(swept).to_json()) < 500_000


def test_sizes_past_the_schedules_limit_keep_their_modes():
    swept = tilescope.sweep(ROUND, {"x": "2^55..2^62 log"}, points=8)
    assert swept.points[0].figures and swept.points[-1].rejected and "too large for figures" in swept.summary
    assert curves(swept).to_json()


def test_every_operator_has_a_default_sweep_and_a_counterpart():
    for operator in tilescope.operators().values():
        case = next(iter(examples(operator).values()))
        assert sum(not point.rejected for point in tilescope.sweep(case, points=4, detail="modes").points) >= 3
        assert tilescope.plan(counterpart(case)).to_dict() != tilescope.plan(case).to_dict(), operator.name


def test_the_command(capsys, tmp_path):
    call = ["sweep", "prelu", "8,64,56", "--vary", "C=20..40", "--points", "3"]
    assert main(call) == 0
    assert "20 to 31  one row in each tile (key 1)" in capsys.readouterr().out
    assert main([*call, "--csv", "points"]) == 0
    assert [row["key"] for row in csv.DictReader(capsys.readouterr().out.splitlines())] == ["1", "1", "4"]
    assert main([*call, "--json"]) == 0
    (tmp_path / "sweep.jsonl").write_text(text := capsys.readouterr().out)
    assert json.loads(text.splitlines()[3])["cliff"]["value"] == 32
    assert main(["plan", "--cases", str(tmp_path / "sweep.jsonl")]) == 0
    assert main([*call, "--vary", "L=1,2"]) == 0 and "x[2] up, x[1] across" in capsys.readouterr().out
    assert main(["sweep", "textbook_add", "8", "--vary", "x1=8,9"]) == 1
    for wrong in (["--edit", "tileLength=8"], ["--vary", "C"], ["--vary", "q"], ["--points", "1"]):
        assert main(call + wrong) == 2


def test_cliffs_rank_by_time():
    cliffs = tilescope.sweep({"op": "round", "inputs": {"x": [1]}}, {"x": "1..200000"}, points=16).cliffs
    ratios = [round(cliff.time_ratio, 2) for cliff in cliffs]
    assert ratios == sorted(ratios, reverse=True) and cliffs[-1].value == 65537


def test_a_sweep_of_a_base_block_keeps_to_the_values_that_are_taken_and_draws_l0c():
    matmul = Case("textbook_matmul", inputs={"a": [1024, 1024], "b": [1024, 1024]})
    swept = tilescope.sweep(matmul, "base_m")
    assert swept.spans[0].values[:3] == (16, 32, 64) and not any(point.rejected for point in swept.curve)
    (overflow,) = [cliff for cliff in swept.cliffs if cliff.after.faults and not cliff.before.faults]
    assert overflow.after.values["base_m"] - overflow.before.values["base_m"] == 16
    drawn = {trace.name: trace.y for trace in curves(swept).data}
    assert "UB filled" not in drawn and 0 < drawn["L0C filled"][0] < drawn["L0C filled"][1]
    assert any(cliff.after.rejected for cliff in tilescope.sweep(matmul, {"base_m": "16..32"}).cliffs)
