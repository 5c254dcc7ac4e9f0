"""A long maximum that loads every element, but leaves some out. Ordinary values have many near the highest."""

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
