"""Definitions, expected values, other tilings and suggestions are all judged by one formula."""

import numpy as np
import pytest
from own_operators import scratch  # noqa: F401
from plain_kernels import kernel

import tilescope
from tilescope.model.premises import Cause
from tilescope.search.advice.sameness import _alike
from tilescope.verify.tiling_dependence import beyond_rounding
from tilescope.verify.tolerance import Tolerance, differences

pytestmark = pytest.mark.usefixtures("scratch")
CASE = {"op": "mine", "inputs": {"x": [64]}}
SAME = "definition=lambda case, x: x, "


def adding(error, declared):
    kernel(f'y[:] = core.load(x, "x", 0, 64) + {error}\ncore.store("y", 0, y)', declared)


@pytest.mark.parametrize(
    ("declared", "dtype", "error", "is_wrong"),
    [
        ('absolute_tolerance={"float32": 0.01}', "float32", 0.009, False),
        ('absolute_tolerance={"float32": 0.01}', "float32", 0.011, True),
        ('absolute_tolerance={"float16": 0.5}', "float16", 0.25, False),
        ('absolute_tolerance={"int32": 2}', "int32", 2, False),
        ('absolute_tolerance={"int32": 2}', "int32", 3, True),
        ('tolerance={"float32": 1e-2}', "float32", 0.015, False),
        ('tolerance={"float32": 1e-2}', "float32", 0.07, True),
        ('tolerance={"float32": 1e-7}', "float32", 1e-5, True),
        ('tolerance={"float32": 0}', "float32", 1e-6, True),
        ("", "float32", 1e-6, False),
        ("", "float32", 1e-3, True),
        ("", "int32", 1, True),
    ],
)
def test_all_comparisons_agree(declared, dtype, error, is_wrong):
    case, data = CASE | {"dtype": dtype}, {"x": np.linspace(1, 1.25, 64).astype(dtype)}
    adding(error, SAME + declared)
    verdicts = {"definition": tilescope.run(case, data).faults}
    verdicts["expected, with a definition"] = tilescope.run(case, data, expect={"y": data["x"]}).faults
    adding(error, declared)
    run = tilescope.run(case, data, expect={"y": data["x"]})
    verdicts["expected"] = run.faults
    verdicts["tiling"] = beyond_rounding(run.plan, run.plan, "y", data["x"], run.output).any()
    verdicts["suggestion"] = not _alike(run.plan.case, "y", data["x"], run.output)
    assert {name: bool(wrong) for name, wrong in verdicts.items()} == dict.fromkeys(verdicts, is_wrong)


def test_a_definition_does_not_excuse_expected_values_that_differ_from_it():
    adding(0, SAME)
    x = np.linspace(1, 2, 64)
    assert tilescope.run(CASE, {"x": x}, expect={"y": x + 0.01}).faults == ["wrong_output"]


@pytest.mark.parametrize(("bad", "reported"), [(0, 0), (4, 0), (5, 5)])
def test_a_share_of_the_elements_may_be_bad(bad, reported):
    adding(0, "")
    want = np.ones(64, np.float32)
    got = np.where(np.arange(64) < bad, np.nan, want * 1.0005)
    tolerance = Tolerance(1e-3, bad_share=1 / 16)
    assert differences(tilescope.plan(CASE).case, "y", got, want, tolerance=tolerance).sum() == reported


def test_large_integers_are_compared_exactly():
    adding(0, "")
    want = np.array([2**62, 5], np.int64)
    differs = differences(tilescope.plan(CASE).case, "y", want + np.array([1, 0]), want, tolerance=Tolerance(0))
    assert differs.tolist() == [True, False]


def test_an_output_of_too_few_values_is_unchecked(monkeypatch):
    def report():
        body = 'y[:] = core.load(x, "x", 0, 64) > 0\ncore.store("y", 0, y)'
        return kernel(body, "definition=lambda case, x: x > 0").run([64]).report

    assert report().verdict == "no faults"
    monkeypatch.setattr("tilescope.verify.probing._MOST_ELEMENTS", 5 * 64)  # as in a huge case, which gets few rounds
    few = report()
    assert few.unchecked["wrong_output"].cause is Cause.INCONCLUSIVE and few.verdict != "no faults"
