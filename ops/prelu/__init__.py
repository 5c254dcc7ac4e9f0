"""PReLU: y = x where x > 0, otherwise x * weight."""

import math
from collections.abc import Mapping

import numpy as np

from tilescope.authoring import Array, Case, Input, Operator, Shape, phrase

from .kernel import kernel
from .tiling import FIELDS, MOST_CORES, tiling


def definition(case: Case, x: Array, weight: Array) -> Array:
    slope = weight.reshape(-1, *[1] * (x.ndim - 2)) if weight.size > 1 else weight[0]
    return np.where(x > 0, x, x * slope)


def sources(case: Case, at: Array) -> dict[str, Array]:
    return {"x": at, "weight": at // math.prod(case.inputs["x"][2:]) % case.inputs["weight"][0]}


def channel_count(shapes: Mapping[str, Shape]) -> Shape:
    return shapes["x"][1:2] if len(shapes["x"]) > 1 and 0 not in shapes["x"] else (1,)


def axes(case: Case) -> list[str]:
    rank = len(case.inputs["x"])
    named = {1: "L", 2: "NC", 3: "NCL", 4: "NCHW", 5: "NCDHW"}
    return list(named.get(rank) or ["N", "C", *(f"axis {axis}" for axis in range(2, rank))][:rank])


def control_notes(case: Case) -> dict[str, str]:
    if case.cores <= MOST_CORES:
        return {}
    return {
        "cores": phrase(
            "PReLU's tiling uses at most {most_cores} cores, so more change nothing.", most_cores=MOST_CORES
        )
    }


PRELU = Operator(
    name="prelu",
    title="PReLU",
    summary="x where x > 0, otherwise x times its channel's weight.",
    group="Main",
    rank=0,
    inputs=(
        Input("x", "[N, C, ...]: samples, channels, and any further axes."),
        Input("weight", "[1], or one value for each channel. Left empty, it follows C.", follows=channel_count),
    ),
    chip="910B2",
    families=("A2",),
    fields=FIELDS,
    tiling=tiling,
    kernel=kernel,
    definition=definition,
    sources=sources,
    axes=axes,
    control_notes=control_notes,
    examples={
        "Long rows with a tail (mode 2)": {"inputs": {"x": [2, 19, 20000]}},
        "A feature map (mode 1)": {"dtype": "float16", "inputs": {"x": [8, 64, 56, 56]}},
        "One weight (mode 0)": {"inputs": {"x": [700, 1000], "weight": [1]}},
        "An RGB image (mode 3)": {"inputs": {"x": [1, 3, 224, 224]}},
        "Small maps (mode 4)": {"dtype": "float16", "inputs": {"x": [100, 64, 7, 7]}},
        "Many channels (mode 5)": {"inputs": {"x": [16, 500, 7, 7]}},
        "After a linear layer (mode 6)": {"inputs": {"x": [1000, 512]}},
        "Small enough to read": {"inputs": {"x": [2, 3, 10]}, "cores": 4},
    },
)
