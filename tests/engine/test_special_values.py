"""Arithmetic that no record covers, against what CANN's documentation and tests describe."""

import json

import pytest

from tilescope.formats.records import Entry, attempt

ZEROS = {"x1": [0.0, -0.0, -0.0, "nan", 1.0], "x2": [-0.0, 0.0, -0.0, 1.0, "nan"]}


def output(op, dtype, data):
    case = {"op": op, "dtype": dtype, "inputs": {name: [len(values)] for name, values in data.items()}}
    return json.dumps(attempt(Entry(case=case, data=data), run_kernel=True).record["y"])


@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16"])
@pytest.mark.parametrize(
    ("op", "data", "y"),
    [
        ("minimum", ZEROS, [-0.0, -0.0, -0.0, "nan", "nan"]),
        ("maximum", ZEROS, [0.0, 0.0, -0.0, "nan", "nan"]),
        ("relu", {"x": [-0.0, -1.0, "nan", 2.0]}, [0.0, 0.0, "nan", 2.0]),
        ("ceil", {"x": [-0.5, 0.5]}, [-0.0, 1.0]),
        ("relu_grad", {"x1": ["inf", 3.0, 3.0], "x2": [0.0, 1.0, -1.0]}, ["nan", 3.0, 0.0]),
        ("rsqrt", {"x": [4.0, 0.0, -1.0]}, [0.5, "inf", "nan"]),
        ("less", {"x1": [1.0, "nan"], "x2": [2.0, 2.0]}, [True, False]),
    ],
)
def test_floats(op, data, y, dtype):
    assert output(op, dtype, data) == json.dumps(y)


@pytest.mark.parametrize(
    ("op", "dtype", "x1", "x2", "y"),
    [
        ("mul", "int8", [100, -128], [3, -1], [44, -128]),
        ("minimum", "uint8", [200], [100], [100]),
        ("minimum", "int64", [2**63 - 1], [2**63 - 2], [2**63 - 2]),
        ("sub", "bool", [True, True, False], [True, False, True], [False, True, True]),
    ],
)
def test_integers(op, dtype, x1, x2, y):
    assert output(op, dtype, {"x1": x1, "x2": x2}) == json.dumps(y)
