"""Sizes, scales, and which source pixel an output pixel takes. All in float32, which changes the pixel at times."""

import math
from ctypes import c_float
from typing import NamedTuple

import numpy as np

from tilescope.authoring import Array, Case, Ints, Rejected, Shape


class Image(NamedTuple):
    n: int
    h: int
    w: int
    c: int

    @classmethod
    def of(cls, shape: Shape | list[int], channels_first: bool) -> "Image":
        if len(shape) == 3:
            return cls(shape[0], 1, shape[1], shape[2])
        return cls(shape[0], shape[2], shape[3], shape[1]) if channels_first else cls(*shape)

    def ordered(self, channels_first: bool) -> list[int]:
        return [self.n, self.c, self.h, self.w] if channels_first else list(self)


class Geometry(NamedTuple):
    source: Image
    target: Image
    scale_h: float
    scale_w: float
    channels_first: bool


def geometry(case: Case) -> Geometry:
    shape, size, layout = case.inputs["x"], case.attrs["output_size"], case.attrs["format"]
    if len(shape) not in (3, 4):
        raise Rejected(f"x has {len(shape)} axes. Give 4 (NCHW or NHWC) or 3 (NLC).", "x")
    if len(shape) == 3 and layout == "NCHW":
        raise Rejected("NCHW needs an x of 4 axes. With 3, the format is NLC.", "format")
    if len(size) < len(shape) - 2:
        raise Rejected(f"output_size is too short. Give {'OH,OW' if len(shape) == 4 else 'OW'}.", "output_size")
    height, width = size[:2] if len(shape) == 4 else (1, size[0])
    if min(height, width) < 0:
        raise Rejected("output_size is negative. Give sizes of 0 or more.", "output_size")
    if max(*shape, height, width) >= 2**63:
        raise Rejected("An axis has 2^63 elements or more, which does not fit CANN's shapes.", "x")
    source = Image.of(shape, layout == "NCHW")
    target = Image(source.n, height, width, source.c)
    if 0 in source and 0 not in target:
        raise Rejected("x has no pixels to fill the output from. Give H and W of at least 1.", "x")
    if len(shape) == 3:
        return Geometry(source, target, 1.0, _scale(source.w, width, case.attrs["scale_h"]), False)
    scale_h = 1.0 if source.h == height else _scale(source.h, height, case.attrs["scale_h"])
    scale_w = 1.0 if source.w == width else _scale(source.w, width, case.attrs["scale_w"])
    return Geometry(source, target, scale_h, scale_w, layout == "NCHW")


def _scale(size_in: int, size_out: int, given: float) -> float:
    if (scale := c_float(given).value) > 0:
        return scale
    if size_out == 0:
        return math.inf if size_in else math.nan
    return c_float(c_float(size_in).value / c_float(size_out).value).value


def source_index(index: Ints, scale: float, exact: bool, last: int) -> Array:
    position = np.asarray(index).astype(np.float32) + np.float32(0.5 * exact)
    with np.errstate(all="ignore"):
        raw = np.floor(position * np.float32(scale))
        if not 0 <= scale <= 1:  # only then can it be NaN or leave int64
            raw = np.fmax(np.fmin(raw, np.float32(2**62)), np.float32(-(2**62)))
    return np.asarray(np.minimum(raw.astype(np.int64), last))
