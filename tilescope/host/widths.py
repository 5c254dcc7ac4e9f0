"""Tiling data as its struct holds it: each value in the width of its field."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from tilescope.model.declaration import Field


class Overflow(NamedTuple):
    field: str
    meant: Any
    message: str


def narrowed(values: dict[str, Any], fields: Sequence[Field]) -> tuple[dict[str, Any], list[Overflow]]:
    """What the kernel reads, and the values that were lost on the way."""
    held, overflows = dict(values), []
    for field in fields:
        if field.ctype and field.name in values:
            causes: list[str] = []
            held[field.name] = _held(values[field.name], np.dtype(field.ctype), field.shape, causes)
            if causes:
                overflows.append(Overflow(field.name, values[field.name], f"The field {field.name} {causes[0]}"))
    return held, overflows


def _held(value: Any, ctype: np.dtype[Any], shape: Sequence[int], causes: list[str]) -> Any:
    if isinstance(value, list):
        if shape and len(value) > shape[0]:
            causes.append(f"has room for {shape[0]:,} entries, but is given {len(value):,}.")
        return [_held(item, ctype, shape[1:], causes) for item in value[: shape[0] if shape else None]]
    if ctype.kind == "f":
        with np.errstate(over="ignore"):
            return float(ctype.type(value)) if isinstance(value, float) else value
    if ctype.kind == "b" or not isinstance(value, int):
        return value
    span = 256**ctype.itemsize
    least = -span // 2 if ctype.kind == "i" else 0
    if least <= value < least + span:
        return value
    wrapped = (value - least) % span + least
    causes.append(f"is {ctype.name}, so of the {value:,} that the tiling sets, the kernel reads {wrapped:,}.")
    return wrapped
