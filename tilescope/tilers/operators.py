"""Whole operators from a few lines of data, on either shared tiler."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from tilescope.base.arithmetic import Array
from tilescope.base.dtypes import ITEMSIZE
from tilescope.kernels.launch import Launch
from tilescope.kernels.nests.program import Program
from tilescope.model.case import Case
from tilescope.model.declaration import Operator, Tiling, Why
from tilescope.model.tensors import Input
from tilescope.tilers import Graph, broadcast, broadcast_kernel, elementwise

Formula = Callable[..., Any]


class Variant(NamedTuple):
    """How one dtype runs: its graph, its key (for a broadcast, what is added to the mode's), and its working type."""

    graph: Graph
    key: int = 0
    computed_in: str | None = None


def broadcast_operator(formula: Formula, variants: Mapping[str, Variant], **declared: Any) -> Operator:
    def tiling(case: Case, why: Why) -> Tiling:
        return broadcast.split(case, variants[case.dtype].graph, why, variants[case.dtype].key)

    def kernel(launch: Launch) -> Program:
        variant = variants[launch.dtype]
        return broadcast_kernel.program(launch, variant.graph, _computed_in(formula, variant.computed_in))

    layouts = {
        variant.key + key: broadcast.ONE_AXIS_FIELDS if mode == broadcast.ONE_AXIS else broadcast.SEVERAL_AXES_FIELDS
        for variant in variants.values()
        for mode, key in broadcast.KEY_OF_MODE.items()
    }
    defaults: dict[str, Any] = {
        "inputs": (Input("x1", "The first input."), Input("x2", "The second input; the two broadcast as in NumPy.")),
        "output_shape": broadcast.output_shape,
        "sources": _broadcast_sources,
        "examples": _broadcast_examples(variants),
    }
    return _operator(formula, variants, tiling=tiling, kernel=kernel, fields=layouts, **defaults | declared)


def elementwise_operator(
    formula: Formula,
    variants: Mapping[str, Variant],
    *,
    compact: bool,
    loads: bool = True,
    workspace_bytes: int = elementwise.WORKSPACE_BYTES,
    **declared: Any,
) -> Operator:
    """With `loads` false, the kernel never reads x and calls `formula` with no argument."""
    fields = elementwise.COMPACT_FIELDS if compact else elementwise.FULL_FIELDS

    def tiling(case: Case, why: Why) -> Tiling:
        variant = variants[case.dtype]
        base = elementwise.split(case.inputs["x"], "x", variant.graph, case, why)
        kept = {field.name: base[field.name] for field in fields}
        return Tiling(base["blockNum"], kept, variant.key, "flat split", workspace_bytes)

    def kernel(launch: Launch) -> Program:
        variant = variants[launch.dtype]
        compute = _computed_in(formula, variant.computed_in)
        return elementwise.program(launch, variant.graph, compute, loads=loads, compact=compact)

    return _operator(
        formula if loads else lambda x: np.full_like(x, formula()),
        variants,
        inputs=(Input("x", "The input, of any shape."),),
        tiling=tiling,
        kernel=kernel,
        fields=fields,
        sources=elementwise.same_element,
        control_notes=elementwise.control_notes,
        examples={
            "A few tiles a core, with tails": {"inputs": {"x": [1500, 1500]}},
            "One element past an even split": {"inputs": {"x": [65537]}},
            "Small enough to read": {"inputs": {"x": [6, 10]}},
        },
        **declared,
    )


def _operator(formula: Formula, variants: Mapping[str, Variant], **declared: Any) -> Operator:
    def definition(case: Case, *inputs: Array) -> Array:
        # An approximation is judged against double precision, and anything else in the tensor's own type.
        return np.asarray(_widened(formula, "float64" if declared.get("tolerance") else None, *inputs))

    return Operator(definition=definition, dtypes=tuple(variants), families=("950",), **declared)


def _computed_in(formula: Formula, working_type: str | None) -> Formula:
    return partial(_widened, formula, working_type) if working_type else formula


def _widened(formula: Formula, working_type: str | None, *operands: Array) -> Any:
    return formula(*(operand.astype(working_type) for operand in operands) if working_type else operands)


def _broadcast_sources(case: Case, at: Array) -> dict[str, Array]:
    dims = broadcast.output_shape(case)
    return {
        name: at if own == dims else broadcast_kernel.repeated_from(at, dims, own)
        for name, own in zip(case.inputs, broadcast.aligned_shapes(case), strict=True)
    }


def _broadcast_examples(variants: Mapping[str, Variant]) -> dict[str, dict[str, Any]]:
    """One for each mode. Rows of just over 4 KiB broadcast in UB, and the budget sets how many axes fit a tile."""
    dtype = min(variants, key=lambda name: (name != "float16", ITEMSIZE[name]))
    graph, row = variants[dtype].graph, 4096 // ITEMSIZE[dtype]
    examples: dict[str, dict[str, Any]] = {
        "A column against a matrix (mode 1)": {"inputs": {"x1": [1000, 750], "x2": [1000, 1]}},
        "Equal shapes (mode 202)": {"inputs": {"x1": [300, 1001], "x2": [300, 1001]}},
        "Six axes in a tile (mode 2)": {"inputs": {"x1": [330, 1, 2, 1, 2, 1], "x2": [2, 1, 2, 1, 2]}},
        "Small enough to read": {"inputs": {"x1": [6, 1], "x2": [10]}},
        "Long rows (mode 101)": {"inputs": {"x1": [48, 40000], "x2": [40000]}},
    }
    for mode, axes in (("102", 2), ("103", 3), ("104", 4), ("109", 5)):
        short = 16 if dtype == "float16" else row
        dims = [max(2, 2**19 // (short * 2 ** (axes - 2)) + 1), *[2] * (axes - 2), short]
        repeated = [size if (axes - axis) % 2 else 1 for axis, size in enumerate(dims)]
        example: dict[str, Any] = {"dtype": dtype, "inputs": {"x1": dims, "x2": repeated}}
        if (needed := short * 2 ** (axes - 2) * (graph.buffers + broadcast.EXPANDED_BUFFERS) * graph.widest) > 253952:
            example["ub_bytes"] = needed
        examples[f"Broadcast in UB, {axes} axes (mode {mode})"] = example
    return examples
