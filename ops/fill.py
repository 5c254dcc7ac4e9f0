"""Fill: a tensor of one value, on the elementwise tiler."""

import math
from typing import Any

import numpy as np

from tilescope.authoring import (
    Array,
    Attr,
    Case,
    Graph,
    Launch,
    Operator,
    Program,
    Rejected,
    Tiling,
    Why,
    elementwise,
    numpy_dtype,
    phrase,
)

KEY = 101


def _element(value: float, dtype_name: str) -> Any:
    dtype = numpy_dtype(dtype_name)
    if dtype.kind != "i":
        with np.errstate(over="ignore"):
            return dtype.type(float(value))
    bounds = np.iinfo(dtype)
    if not bounds.min <= value <= bounds.max or value != int(value):
        raise Rejected(
            f"{dtype_name} cannot hold {value}. Give a whole number from {bounds.min} to {bounds.max}.", "value"
        )
    return dtype.type(value)


def tiling(case: Case, why: Why) -> Tiling:
    fields = elementwise.split(case.attrs["dims"], "dims", Graph(2, case.itemsize, case.itemsize), case, why)
    _element(case.attrs["value"], case.dtype)
    return Tiling(fields["blockNum"], fields, KEY, "flat split", elementwise.WORKSPACE_BYTES)


def kernel(launch: Launch) -> Program:
    value = _element(launch.attrs["value"], launch.dtype)
    return elementwise.program(launch, Graph(2, launch.itemsize, launch.itemsize), lambda: value, loads=False)


def control_notes(case: Case) -> dict[str, str]:
    notes, value = elementwise.control_notes(case), case.attrs["value"]
    if case.dtype != "bool" and math.isfinite(value) and math.isinf(held := float(_element(value, case.dtype))):
        notes["value"] = phrase(
            "{dtype} cannot hold {value}, so y is filled with {held}.", dtype=case.dtype, value=value, held=held
        )
    return notes


def definition(case: Case) -> Array:
    return np.full(case.attrs["dims"], _element(case.attrs["value"], case.dtype))


FILL = Operator(
    name="fill",
    title="Fill",
    summary="Makes a tensor in which every element is one value.",
    group="Main",
    rank=4,
    inputs=(),
    attrs=(
        Attr("dims", "shape", help="The shape of the output."),
        Attr("value", "number", 1, "The value of every element.", on_device=True),
    ),
    dtypes=("float32", "float16", "bfloat16", "int8", "int32", "int64", "bool"),
    families=("950",),
    fields=elementwise.FULL_FIELDS,
    output_shape=lambda case: case.attrs["dims"],
    tiling=tiling,
    kernel=kernel,
    definition=definition,
    sources=elementwise.same_element,
    control_notes=control_notes,
    examples={
        "Two tiles a core, with tails": {"attrs": {"dims": [1800, 1800], "value": 1.5}},
        "A tail core with one element": {"attrs": {"dims": [1025], "value": 7}},
        "Small enough to read": {"dtype": "int32", "attrs": {"dims": [6, 10], "value": 7}},
        "2^40 elements": {"dtype": "float16", "attrs": {"dims": [2**20, 2**20], "value": 0}},
    },
)
