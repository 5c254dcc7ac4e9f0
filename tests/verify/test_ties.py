"""Mistakes that show only at zero, at a half or between equal values, and right kernels that differ there."""

import pytest
from own_operators import scratch  # noqa: F401
from plain_kernels import errors, kernel

pytestmark = pytest.mark.usefixtures("scratch")


def run(computed, defined, output="float32", dtype="float32"):
    body = f"""
        a, b = core.load(x, "x", 0, size), core.load(core.buffer("w", size), "w", 0, size)
        result = core.buffer("result", size, "{output}")
        result[:] = {computed}
        core.store("y", 0, result)
        """
    inputs = 'inputs=[Input("x"), Input("w", follows=lambda shapes: shapes["x"])]'
    mine = kernel(body, f'{inputs}, output_dtype="{output}", definition=lambda case, a, b: {defined}')
    return mine.run([61], dtype=dtype)


@pytest.mark.parametrize(
    ("computed", "defined", "output", "dtype"),
    [
        ("np.where(b >= 0, a, 0)", "np.where(b > 0, a, 0)", "float32", "float32"),
        ("a / np.abs(a)", "np.sign(a)", "float32", "float32"),
        ("np.where(np.abs(a) <= 1, b, 0)", "np.where(np.abs(a) < 1, b, 0)", "float32", "float32"),
        ("np.floor(a.astype(float) + 0.5)", "np.rint(a.astype(np.float32))", "float32", "float32"),
        ("np.floor(a.astype(float) + 0.5)", "np.rint(a.astype(np.float32))", "float16", "float16"),
        ("np.floor(a.astype(float) + 0.5)", "np.rint(a)", "int32", "float32"),
        ("a > b", "a >= b", "bool", "float32"),
        ("np.where(a > 0, 1, -1)", "np.sign(a)", "int32", "int32"),
    ],
)
def test_a_mistake_at_a_tie(computed, defined, output, dtype):
    assert "zeros, halves and equal values" in errors(run(computed, defined, output, dtype))["wrong_output"].message
    assert run(defined, defined, output, dtype).report.verdict == "no faults"


@pytest.mark.parametrize("output", ["float32", "int32"])
def test_a_jump_that_is_merely_near_a_tie_is_a_warning(output):
    report = run("np.floor(a * np.float32(10))", "np.floor(a.astype(float) / np.float32(0.1))", output).report
    assert not report.of("error") and "inexact_output" in [found.name for found in report.of("warning")]


@pytest.mark.parametrize(
    ("computed", "defined", "output", "dtype"),
    [
        ("a // np.where(b == 0, 1, b)", "a // b", "int32", "int32"),
        ("np.where(b == 0, 0, np.fmod(a, b))", "np.fmod(a, b)", "float32", "float32"),
        ("np.floor(a * np.float32(10))", "np.floor(a.astype(float) / np.float32(0.1))", "float16", "float16"),
        ("60 - np.argsort(a[::-1], kind='stable')", "np.argsort(a, kind='stable')", "int32", "float32"),
    ],
)
def test_what_the_definition_leaves_open_is_no_fault(computed, defined, output, dtype):
    assert not errors(run(computed, defined, output, dtype))


@pytest.mark.parametrize(
    ("computed", "defined", "output"),
    [
        ("np.floor(top * (1 / bottom))", "np.floor(a / b)", "float32"),
        ("top - np.floor(top / bottom) * bottom", "np.mod(a, b)", "float32"),
        ("np.clip(np.rint(top * (1 / bottom)), -30000, 30000)", "np.clip(np.rint(a / b), -30000, 30000)", "int32"),
    ],
)
def test_rounding_that_tips_a_few_of_many_elements_over_a_jump_is_no_fault(computed, defined, output):
    inputs = 'inputs=[Input("x"), Input("w", follows=lambda shapes: shapes["x"])]'
    body = f"""
        a, b, result = core.buffer("a", 4096), core.buffer("b", 4096), core.buffer("result", 4096, "{output}")
        for start in range(0, size, 4096):
            top, bottom = core.load(a, "x", start, 4096), core.load(b, "w", start, 4096)
            result[:] = {computed}
            core.store("y", start, result)
        """
    mine = kernel(body, f"{inputs}, output_dtype='{output}', definition=lambda case, a, b: {defined}")
    assert not errors(mine.run([2**19]))


def test_an_overflow_may_round_to_the_largest_value():
    assert not errors(run("np.clip(a.astype(float) ** 3, -65504, 65504)", "a.astype(float) ** 3", "float16", "float16"))
    assert errors(run("np.clip(a.astype(float) ** 3, -60000, 60000)", "a.astype(float) ** 3", "float16", "float16"))
