"""The four plain kernels equal NumPy, and have no fault on any shape or budget."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tilescope
from tilescope.base.dtypes import numpy_dtype

CLOSE = {"float32": 2e-5, "float16": 2e-3, "bfloat16": 2e-2}
sizes = st.integers(0, 13).flatmap(lambda power: st.integers(max(1, 2**power - 2), 2**power + 9))
shapes = st.tuples(sizes, sizes).filter(lambda shape: shape[0] * shape[1] < 50_000)
budgets = st.fixed_dictionaries(
    {
        "dtype": st.sampled_from(list(CLOSE)),
        "cores": st.sampled_from([1, 2, 7, 48]),
        "ub_bytes": st.sampled_from([2048, 16384, 16400, 196352]),
    }
)
quickly = settings(max_examples=15, deadline=None, derandomize=True, database=None)


def checked(op, shape, budget, attrs=None):
    """The outputs and inputs, in float64, of a run on seeded data."""
    plan = tilescope.plan({"op": op, "inputs": {"x": shape}, "attrs": attrs or {}} | budget)
    assert tilescope.check(plan).verdict == "no faults" and plan.decisions
    random, dtype = np.random.default_rng(0), numpy_dtype(budget["dtype"])
    data = {name: random.normal(size=one).astype(dtype) for name, one in plan.case.inputs.items()}
    return {name: values.astype(np.float64) for name, values in (data | tilescope.run(plan, data).outputs).items()}


@quickly
@given(shapes, budgets, st.sampled_from(["workspace", "atomic"]))
def test_sum(shape, budget, combine):
    got = checked("textbook_sum", shape, budget, {"combine": combine})
    assert got["y"] == pytest.approx([got["x"].sum()], rel=CLOSE[budget["dtype"]], abs=1e-3)


@quickly
@given(shapes, budgets)
def test_softmax(shape, budget):
    got = checked("textbook_softmax", shape, budget)
    powers = np.exp(got["x"])
    np.testing.assert_allclose(got["y"], powers / powers.sum(-1, keepdims=True), CLOSE[budget["dtype"]], 1e-7)


@quickly
@given(shapes, budgets)
def test_rms_norm(shape, budget):
    got = checked("textbook_rms_norm", shape, budget)
    rstd = ((got["x"] ** 2).mean(-1, keepdims=True) + 1e-6) ** -0.5
    np.testing.assert_allclose(got["rstd"], rstd, 1e-5)
    np.testing.assert_allclose(got["y"], got["x"] * rstd * got["gamma"], CLOSE[budget["dtype"]], 1e-7)


@quickly
@given(shapes, budgets, st.sampled_from([0, 0, 13, 5000]), st.sampled_from([0, 0, 17, 5000]))
def test_transpose(shape, budget, rows, columns):
    got = checked("textbook_transpose", shape, budget, {"tile_rows": rows, "tile_columns": columns})
    assert np.array_equal(got["y"], got["x"].T)


def test_a_long_softmax_row_survives_infinities_and_large_values():
    x = np.array([[-np.inf] * 70 + [1000.0] * 2, [-1000.0] * 72], np.float32)
    plan = tilescope.plan({"op": "textbook_softmax", "inputs": {"x": [2, 72]}, "ub_bytes": 768})
    assert plan.mode == "rows in pieces"
    np.testing.assert_allclose(tilescope.run(plan, {"x": x}).output, [[0] * 70 + [0.5] * 2, [1 / 72] * 72], 1e-6)


def test_the_totals_of_thousands_of_cores_do_not_fit_one_tile():
    case = {"op": "textbook_sum", "inputs": {"x": [300_000]}, "cores": 4096, "ub_bytes": 4096}
    assert tilescope.run(case, {"x": np.ones(300_000)}).output.tolist() == [300_000]
