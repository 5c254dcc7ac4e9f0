"""Long reductions that load every element, but leave some out. Ordinary values do not show it."""

import pytest
from own_operators import scratch  # noqa: F401
from plain_kernels import errors, kernel

pytestmark = pytest.mark.usefixtures("scratch")


def run(step, extreme, dtype):
    body = f"""
        tile, pick = core.buffer("tile", 8192), np.{extreme}
        for start in range(0, size, 8192):
            piece = core.load(tile, "x", start, min(8192, size - start))
            y[0] = {step}
        core.store("y", 0, y, 1)
        """
    mine = kernel(body, f"output_shape=lambda case: [1], definition=lambda case, x: x.{extreme}(keepdims=True)")
    return mine.run([100_003], dtype=dtype)


@pytest.mark.parametrize("dtype", ["float32", "bfloat16", "uint8"])
@pytest.mark.parametrize("extreme", ["max", "min"])
@pytest.mark.parametrize(
    "step",
    [
        "pick(piece)",
        "pick([y[0], pick(piece[1:])]) if start else pick(piece[1:])",
        "pick([y[0], pick(piece)]) if start else pick(piece[:-1])",
    ],
    ids=["no carry", "first of each tile", "last of one tile"],
)
def test_a_dropped_element(step, extreme, dtype):
    assert "wrong_output" in errors(run(step, extreme, dtype))


@pytest.mark.parametrize("dtype", ["float32", "bfloat16", "uint8"])
def test_a_right_maximum(dtype):
    assert not errors(run("pick([y[0], pick(piece)]) if start else pick(piece)", "max", dtype))


def run_rows(computed, defined, shape, dtype, output="float32"):
    body = f"""
        a = core.load(core.buffer("a", size), "x", 0, size).astype(np.float32).reshape(3, -1)
        values = np.ravel({computed})
        result = core.buffer("result", len(values), "{output}")
        result[:] = values
        core.store("y", 0, result, len(values))
        """
    definition = f"lambda case, x: (lambda a: {defined})(x.astype(np.float32))"
    mine = kernel(body, f'output_shape=lambda case: {shape}, output_dtype="{output}", definition={definition}')
    return mine.run([3, 4000], dtype=dtype)


@pytest.mark.parametrize("dtype", ["float32", "float16"])
@pytest.mark.parametrize(
    ("formula", "shape", "output"),
    [
        ("a{}.max(1)", [3], "float32"),
        ("a{}.argmax(1)", [3], "int32"),
        ("a / np.abs(a{}).max(1, keepdims=True)", [3, 4000], "float32"),
        ("a / np.square(a{}).sum(1, keepdims=True)", [3, 4000], "float16"),
    ],
)
def test_a_row_whose_last_element_is_dropped(formula, shape, output, dtype):
    right = formula.format("")
    assert "wrong_output" in errors(run_rows(formula.format("[:, :-1]"), right, shape, dtype, output))
    assert not errors(run_rows(right, right, shape, dtype, output))


def test_equal_values_may_be_ranked_either_way():
    assert not errors(run_rows("3999 - a[:, ::-1].argmax(1)", "a.argmax(1)", [3], "float32", "int32"))
