"""UpsampleNearest: each output pixel is a copy of the nearest input pixel."""

from typing import Any

import numpy as np

from tilescope.authoring import Array, Attr, Case, Input, Operator, Shape, unravel

from .geometry import geometry, source_index
from .kernel import kernel
from .tiling import FIELDS, tiling


def axes(case: Case) -> str:
    return "NLC" if len(case.inputs["x"]) == 3 else "NCHW" if case.attrs["format"] == "NCHW" else "NHWC"


def output_shape(case: Case) -> Shape:
    n, h, w, c = geometry(case).target
    return tuple({"N": n, "H": h, "W": w, "L": w, "C": c}[axis] for axis in axes(case))


def picture_axes(case: Case) -> tuple[int, int]:
    return {"NLC": (2, 1), "NCHW": (2, 3), "NHWC": (1, 2)}[axes(case)]


def _nearest(case: Case, rows: Array, columns: Array) -> tuple[Array, Array]:
    shapes, exact = geometry(case), case.attrs["exact"]
    return (
        source_index(rows, shapes.scale_h, exact, shapes.source.h - 1),
        source_index(columns, shapes.scale_w, exact, shapes.source.w - 1),
    )


def definition(case: Case, x: Array) -> Array:
    target = geometry(case).target
    if 0 in target:
        return np.empty(output_shape(case), x.dtype)
    rows, columns = _nearest(case, np.arange(target.h), np.arange(target.w))
    if x.ndim == 3:
        return x.take(columns, 1)
    row_axis, column_axis = picture_axes(case)
    if len(rows) < x.shape[row_axis]:  # shrink first, so that the step between is never the largest
        return x.take(rows, row_axis).take(columns, column_axis)
    return x.take(columns, column_axis).take(rows, row_axis)


def sources(case: Case, at: Array) -> dict[str, Array]:
    source, target, _, _, channels_first = geometry(case)
    if channels_first:
        plane, row, column = unravel(at, (target.n * target.c, target.h, target.w))
        row, column = _nearest(case, row, column)
        return {"x": (plane * source.h + row) * source.w + column}
    n, row, column, channel = unravel(at, target)
    row, column = _nearest(case, row, column)
    return {"x": ((n * source.h + row) * source.w + column) * source.c + channel}


def control_notes(case: Case) -> dict[str, str]:
    notes = {"ub_bytes": "This tiling never reads the UB size: its buffers are fixed, and a smaller budget overflows."}
    if len(case.inputs["x"]) == 3:
        return notes | {"scale_w": "NLC takes its scale from scale_h, and ignores this one."}
    source, target, *_ = geometry(case)
    if case.attrs["format"] != "NCHW" and source.h <= 4 < source.w == source.c:
        notes["format"] = f"This reads x as {source.c} channels, last. If they come second, choose NCHW."
    kept = [name for name, same in (("scale_h", source.h == target.h), ("scale_w", source.w == target.w)) if same]
    return notes | dict.fromkeys(kept, "An axis that keeps its size ignores its scale.")


def _example(layout: str, x: list[int], size: list[int], **rest: Any) -> dict[str, Any]:
    return {"inputs": {"x": x}, "attrs": {"format": layout, "output_size": size}, **rest}


_SCALE_HELP = "Input over output, so 0.5 doubles the size. 0 derives it from the sizes."
UPSAMPLE_NEAREST = Operator(
    name="upsample_nearest",
    title="UpsampleNearest",
    summary="Resizes an image or a sequence by copying the nearest pixel.",
    group="Main",
    rank=1,
    inputs=(Input("x", "In the order of its format: N,H,W,C or N,C,H,W or N,L,C."),),
    attrs=(
        Attr(
            "format",
            "choice",
            lambda shapes: "NLC" if len(shapes["x"]) == 3 else "NHWC",
            "The order of the axes. An x of three axes is always NLC.",
            ("NHWC", "NCHW", "NLC"),
        ),
        Attr("output_size", "shape", help="OH,OW; or OW alone for NLC."),
        Attr("scale_h", "float", 0.0, _SCALE_HELP),
        Attr("scale_w", "float", 0.0, _SCALE_HELP),
        Attr("exact", "bool", False, "Sample at pixel centres, like PyTorch's nearest-exact."),
    ),
    chip="910B2",
    families=("A2", "A3"),
    fields=FIELDS,
    output_shape=output_shape,
    tiling=tiling,
    kernel=kernel,
    definition=definition,
    sources=sources,
    axes=axes,
    picture_axes=picture_axes,
    control_notes=control_notes,
    examples={
        "RGB image, doubled (key 1001)": _example("NHWC", [1, 120, 160, 3], [240, 320]),
        "A feature map (key 1002)": _example("NHWC", [1, 20, 20, 256], [40, 40]),
        "Audio, pixel by pixel (key 1000)": _example("NLC", [1, 16000, 2], [48000]),
        "NCHW, doubled: reads past x": _example("NCHW", [1, 3, 64, 64], [128, 128]),
        "NCHW, halved: wrong output": _example("NCHW", [1, 3, 224, 224], [112, 112]),
        "Small enough to read": _example("NHWC", [1, 4, 5, 1], [8, 10], cores=4),
    },
)
