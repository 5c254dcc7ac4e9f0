"""No false "no faults", and no false alarm, on users' own kernels."""

import json
from pathlib import Path

import numpy as np
import pytest
from own_operators import scratch  # noqa: F401

import tilescope
from tilescope.authoring import Buffer, Field, Input, Operator, Output, Program, Tiling, ceil_div, round_up
from tilescope.base import limits
from tilescope.cli import main
from tilescope.model import registry
from tilescope.views import describe

pytestmark = pytest.mark.usefixtures("scratch")
FAULTY = Path(__file__).with_name("faulty_operators.py")


def errors(report):
    return {finding.name for finding in report.of("error")}


@pytest.mark.parametrize(
    ("op", "shape", "soc", "expected"),
    [
        ("one_long_tile", "1024,8", None, {"write_overlap"}),
        ("one_long_tile", "1025,8", None, {"write_overlap"}),
        ("one_long_tile", "500000,8", None, {"write_overlap"}),
        ("early_tail", "4200449", None, {"wrong_output"}),
        ("padded_softmax", "64,100", None, {"wrong_output"}),
        ("padded_softmax", "64,104", None, set()),
        ("stored_as_packed", "8,100", None, {"uninitialised_read", "wrong_output"}),
        ("stored_as_packed", "8,104", None, set()),
        ("computed_as_packed", "64,100", None, {"uninitialised_read", "wrong_output"}),
        ("computed_as_packed", "64,104", None, set()),
        ("centred_rows", "128,4096", None, set()),
        ("odd_buffers", "8,3", None, set()),
        ("narrow_field", "4294971392", None, {"integer_overflow", "unwritten_output", "wrong_output"}),
        ("many_blocks", "2^26", "910B3", set()),
        ("many_blocks", "2^27", "910B3", {"too_many_blocks"}),
        ("far_bursts", "2^32", "910B2", {"unsupported_copy"}),
        ("far_bursts", "2^32", "950PR_9589", set()),
        ("early_tail", "1999", "310P3", {"unsupported_copy"}),
        ("early_tail", "2048", "310P3", set()),
    ],
)
def test_each_known_kind(op, shape, soc, expected):
    tilescope.load_operators(FAULTY)
    report = tilescope.check(tilescope.plan({"op": op, "inputs": {"x": shape}, "soc": soc}), simulate_up_to=2**23)
    assert errors(report) == expected
    assert all(found.source.startswith("faulty_operators.py:") for found in report.findings if found.core is not None)


def test_blocks_are_told_from_cores():
    tilescope.load_operators(FAULTY)
    stats = tilescope.plan({"op": "many_blocks", "inputs": {"x": [2048 * 100]}, "soc": "910B3"}).stats
    assert (stats.blocks_used, stats.cores_used, stats.balance) == (100, 40, 100 / 120)


def test_a_built_in_operator_on_a_chip_without_its_copy_is_only_a_what_if():
    plan = tilescope.plan({"op": "round", "inputs": {"x": [1999]}, "soc": "310P3"})
    assert tilescope.check(plan).verdict == "no faults" and plan.case.what_if


def own(tile, definition, shape, *, tiles, dtype="float32", room=2**15, cores=4, **declared):
    """A plan for a kernel whose cores take `tiles` tiles in turn."""

    def kernel(launch):
        buffers = [Buffer(name, room) for name in launch.dtypes]
        return Program(buffers, lambda core: [range(core, tiles, launch.block_dim)], tile)

    declared = {"tiling": lambda case, why: Tiling(cores, {}), "examples": {}} | declared
    with registry.adding(
        {"own": Operator(name="own", dtypes=[dtype], kernel=kernel, definition=definition, **declared)}
    ):
        return tilescope.plan({"op": "own", "inputs": shape if isinstance(shape, dict) else {"x": shape}})


def by_rows(compute, definition, rows, width, *, loaded=None, **declared):
    def tile(io, row):
        x = io.load("x", row * width, width if loaded is None else loaded(row))
        io.store("y", row, 1, compute, x.whole())

    shape = {"output_shape": lambda case: (rows,), "room": round_up(8 * width, 32)}
    return own(tile, definition, [rows, width], tiles=rows, **shape | declared)


def mapped(compute, definition, size, *, shift=lambda index: 0, length=64, **declared):
    def tile(io, index):
        n = np.minimum(length, size - index * length)
        io.store("y", index * length, n, compute, io.load("x", index * length + shift(index), n))

    return own(tile, definition, [size], tiles=ceil_div(size, length), **declared)


def test_past_the_listing_limit_nothing_is_vouched_for_but_a_sampled_fault_is_an_error(monkeypatch):
    monkeypatch.setattr(limits, "LISTED_TILES", 2000)
    sound = mapped(np.negative, lambda case, x: -x, 2**40)
    assert sound.stats.estimated and tilescope.check(sound).verdict == "not fully checked"
    assert "write_overlap" in tilescope.check(sound).unchecked
    stray = mapped(np.negative, lambda case, x: -x, 2**40, shift=lambda index: (index % 1000 == 777) * 2**41)
    assert errors(tilescope.check(stray)) >= {"read_out_of_bounds"}
    point = tilescope.sweep(sound.case, {"cores": [2, 3]}, detail="faults").points[0]
    assert point.estimated and "write_overlap" in point.to_dict()["unchecked"]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("function", "dtype"),
    [(lambda x: x > 1, "bool"), (np.sign, None), (np.floor, None), (np.isnan, "bool"), (lambda x: x > 1000, "bool")],
)
def test_one_misplaced_element_shows_in_an_output_of_few_values(function, dtype, seed):
    size, declared = 64 * (3 + seed) + 1, {"output_dtype": dtype}
    right = mapped(function, lambda case, x: function(x), size, **declared)
    assert tilescope.check(right).verdict == "no faults"
    early = mapped(function, lambda case, x: function(x), size, shift=lambda i: -1 * (i == 3 + seed), **declared)
    assert errors(tilescope.check(early)) == {"wrong_output"}


@pytest.mark.parametrize("dtype", ["float32", "float16", "int32", "uint8"])
@pytest.mark.parametrize("reduce", [np.max, np.min])
def test_an_extreme_that_misses_one_element_of_one_long_row(reduce, dtype):
    def plan(loaded):
        compute, definition = (lambda x: reduce(x, 1, keepdims=True)), (lambda case, x: reduce(x, 1))
        return by_rows(compute, definition, 2, 5001, loaded=loaded, dtype=dtype)

    assert tilescope.check(plan(None)).verdict == "no faults"
    assert errors(tilescope.check(plan(lambda row: 5001 - row))) == {"wrong_output"}


@pytest.mark.parametrize("reduce", [np.max, np.min])
def test_zero_padding_in_an_extreme(reduce):
    padded = by_rows(lambda x: reduce(x, 1, keepdims=True, initial=0), lambda case, x: reduce(x, 1), 4, 999)
    assert errors(tilescope.check(padded)) == {"wrong_output"}


@pytest.mark.parametrize(("dtype", "tolerance"), [("float32", 1e-5), ("float16", 2e-3), ("bfloat16", 2e-2)])
def test_a_sum_may_add_in_any_order_but_not_drop_a_term(dtype, tolerance):
    def plan(loaded):
        def compute(x):
            return x.astype(np.float32)[:, ::-1].cumsum(1)[:, -1:] / 16384

        declared = {"loaded": loaded, "dtype": dtype, "tolerance": {dtype: tolerance}}
        return by_rows(compute, lambda case, x: x.astype(np.float64).sum(1) / 16384, 64, 8000, **declared)

    assert tilescope.check(plan(None)).verdict == "no faults"
    assert errors(tilescope.check(plan(lambda row: 8000 - (row == 63)))) == {"wrong_output"}


def gelu(x):
    return 0.5 * x * (1 + np.tanh(0.7978845608 * (x + 0.044715 * x * x * x)))


def test_cancelling_against_a_constant_is_rounding_but_a_wrong_constant_is_not():
    def plan(compute, **declared):
        return mapped(compute, lambda case, x: gelu(x.astype(np.float64)), 50_000, **declared)

    assert tilescope.check(plan(gelu, tolerance={"float32": 1e-6})).verdict == "no faults"
    assert errors(tilescope.check(plan(lambda x: gelu(x) + 1e-4, tolerance={"float32": 1e-6}))) == {"wrong_output"}
    loose = plan(lambda x: gelu(x) + 1e-4, tolerance={"fp32": 1e-6}, absolute_tolerance={"fp32": 2e-4})
    assert tilescope.check(loose).verdict == "no faults"


def test_with_no_tolerance_rounding_is_a_warning_and_with_0_an_error():
    def plan(**declared):
        return mapped(lambda x: x * np.float32(1 / 3), lambda case, x: x / 3, 1000, **declared)

    run = tilescope.run(plan())
    assert run.faults == [] and "inexact_output" in [finding.name for finding in run.report.of("warning")]
    assert describe.output_verdict(run, run.report) == (
        True,
        "The output equals the definition in all 1,000 elements, but for rounding.",
    )
    assert tilescope.run(plan(tolerance={"float32": 0})).faults == ["wrong_output"]


def test_an_approximation_is_not_accused_outside_its_domain():
    def plan(**declared):
        return mapped(
            lambda x: np.sqrt(np.abs(x)), lambda case, x: np.sqrt(x), 999, tolerance={"fp32": 1e-6}, **declared
        )

    for declared in ({}, {"inputs": [Input("x", within=lambda case: (0, 100))]}):
        report = tilescope.check(plan(**declared))
        assert report.verdict == "no faults" and "inexact_output" not in [found.name for found in report.findings]


@pytest.mark.parametrize(
    ("load", "store", "start", "right"),
    [
        ({"length": 100, "bursts": 8, "stride": 100}, {"length": 100, "bursts": 8, "stride": 100}, 0, True),
        ({"length": 100, "calls": 8, "stride": 100}, {"length": 100, "bursts": 8, "stride": 100}, 0, True),
        ({"length": 800}, {"length": 100, "bursts": 8, "stride": 100}, 0, False),
        (
            {"length": 100, "bursts": 8, "stride": 100, "pitch": 112},
            {"length": 100, "bursts": 8, "stride": 100},
            0,
            False,
        ),
        ({"length": 100, "bursts": 8, "stride": 100}, {"length": 100, "bursts": 7, "stride": 100}, 100, True),
        ({"length": 100, "bursts": 8, "stride": 100}, {"length": 100}, 700, True),
        ({"length": 100, "bursts": 8, "stride": 100}, {"length": 200}, 600, False),
    ],
)
def test_a_copy_takes_rows_as_they_lie(load, store, start, right):
    def plan(compute):
        def tile(io, index):
            options = {name: value for name, value in store.items() if name != "length"}
            io.store("y", 0, store["length"], compute, io.load("x", 0, **load).at(start), **options)

        return own(tile, lambda case, x: x[start:], [800], tiles=1, output_shape=lambda case: (800 - start,))

    assert ("wrong_output" not in tilescope.run(plan(None)).faults) == right
    assert tilescope.run(plan(np.positive)).faults == []  # a computation's operands stay packed


def test_stores_of_one_core_that_overlap_keep_their_order():
    def tile(io, index):
        n = np.where(index == 4999, 4, 5 + index % 3)
        io.store("y", index * 4, n, lambda x: np.where(np.arange(x.shape[1]) < 4, x, 0), io.load("x", index * 4, n))

    assert tilescope.run(own(tile, lambda case, x: x, [20_000], tiles=5000, cores=1)).faults == []


def test_several_outputs_under_any_names_with_their_own_dtypes():
    def plan(shift):
        def tile(io, index):
            x, y = (io.load(name, index * 64, 64) for name in "xy")
            io.store("z", index * 64, 64, np.add, x, y)
            io.store("less", index * 64, 64 - shift * (index == 3), np.less, x, y)

        declared = {
            "inputs": [Input("x"), Input("y", dtype=["int16", "uint32"])],
            "outputs": [Output("z", dtype="float64"), Output("less", dtype="bool")],
        }
        return own(tile, lambda case, x, y: (x + y, x < y), {"x": [640], "y": [640]}, tiles=10, **declared)

    run = tilescope.run(plan(0))
    assert run.report.verdict == "no faults" and run.output is run.outputs["z"]
    assert [output.dtype.name for output in run.outputs.values()] == ["float64", "bool"]
    case = run.plan.case.replace(dtypes={"y": "u32"})
    assert case.to_dict()["dtypes"] == {"y": "uint32", "z": "float64", "less": "bool"}
    assert tilescope.Case.from_dict(case.to_dict()) == case and "dtype:y=uint32" in tilescope.link(case)
    with pytest.raises(tilescope.Rejected, match="y cannot be int8"):
        tilescope.plan(case.replace(dtypes={"y": "int8"}))
    gap = tilescope.check(plan(1)).findings[0]
    assert (gap.name, gap.tensor, gap.start) == ("unwritten_output", "less", 255)


def test_without_a_definition_values_are_unchecked():
    run = tilescope.run(mapped(np.negative, None, 1000))
    assert run.report.verdict == "addresses correct, values not checked"
    assert (run.output == -run.inputs["x"]).all()


def test_an_output_shape_may_ask_for_sizes():
    plan = mapped(np.negative, lambda case, x: -x, 1000, output_shape=lambda case: (case.sizes["x"],))
    assert tilescope.run(plan).faults == []


def test_a_buffer_of_no_elements_is_not_filled():
    plan = mapped(np.negative, lambda case, x: -x, 1000, room=0)
    assert plan.stats.tile_fill == 0 and "buffer_overrun" in tilescope.run(plan).faults
    assert not any("%" in finding.message for finding in tilescope.run(plan).findings)


@pytest.mark.parametrize(
    ("field", "value", "held"),
    [
        (Field("n", ctype="uint8"), 300, 44),
        (Field("n", ctype="uint32"), -1, 2**32 - 1),
        (Field("n", ctype="int16"), 40_000, -25_536),
        (Field("n", ctype="int8", shape=(2,)), [1, 2, 3], [1, 2]),
    ],
)
def test_a_field_holds_only_what_fits(field, value, held):
    plan = mapped(
        np.negative, lambda case, x: -x, 999, fields=[field], tiling=lambda case, why: Tiling(2, {"n": value})
    )
    assert plan.tiling["n"] == held and errors(tilescope.check(plan)) == {"integer_overflow"}


def test_the_output_tab_says_why_it_disagrees_with_the_verdict():
    relu = mapped(lambda x: np.maximum(x, 0), lambda case, x: x, 100)
    run = tilescope.run(relu, data={"x": np.ones(100)})
    right, text = describe.output_verdict(run, run.report)
    assert not right and "happen to match" in text and "either sign" in text


@pytest.mark.parametrize(
    "command",
    [
        "sweep round 5000 --soc 310B4 --vary x=5000,6000",
        "hunt prelu --soc 310B4 --tries 10",
        "compare round 5000 --soc 310B4 --with x=6000",
    ],
)
def test_a_search_s_records_keep_their_chip(command, capsys):
    main([*command.split(), "--json"])
    records = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    sides = [
        side for record in records for side in (record, record.get("a"), record.get("b")) if side and "case" in side
    ]
    assert sides and {side["soc"] for side in sides} == {"310B4"}
