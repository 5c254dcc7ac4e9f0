"""Edits to a plan: reading them, and saying why one cannot run."""

import difflib
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tilescope.base import limits, parse, words
from tilescope.base.errors import BadInput, Rejected
from tilescope.model.declaration import Field
from tilescope.schedule.protocol import Schedule

BLOCK_DIM = "block_dim"


def split_assignments(items: Iterable[str]) -> dict[str, str]:
    """`name=value` or `name:value` texts as a mapping."""
    pairs = {}
    for item in items:
        name, equals, value = item.replace(":", "=", 1).partition("=")
        if not equals or not name.strip():
            raise BadInput(f"{words.quoted(item)} is not of the form name=value.", "edit")
        pairs[name.strip()] = value.strip()
    return pairs


def read_edit(edit: object, fields: Sequence[Field]) -> dict[str, Any]:
    """The edit with CANN's spelling of each name, and each value of its field's type."""
    if not isinstance(edit, Mapping):
        raise BadInput("An edit maps tiling fields, or block_dim, to new values.", "edit")
    known = {field.name.lower(): field for field in (*fields, Field(BLOCK_DIM)) if field.shown}
    changes = {}
    for name, value in edit.items():
        if (field := known.get(str(name).strip().lower())) is None:
            names = [field.name for field in known.values()]
            close = difflib.get_close_matches(str(name)[:60], names, n=1)
            advice = f"Did you mean {close[0]}?" if close else f"It has {words.listed(names)}."
            raise BadInput(f"This plan has no field {words.quoted(name)}. {advice}", "edit")
        try:
            changes[field.name] = _read_value(field, value)
        except BadInput as error:
            raise BadInput(f"{field.name}: {error}", "edit") from None
    if not 1 <= changes.get(BLOCK_DIM, 1) <= limits.BLOCKS:
        raise Rejected(f"block_dim must be from 1 to {limits.BLOCKS:,}.", "edit")
    return changes


def _read_value(field: Field, value: object) -> Any:
    ctype = np.dtype(field.ctype or "int64")
    if field.shape and ctype.kind in "bf":
        items = re.findall(r"[^\s,;()\[\]]+", str(value))
        if len(items) != math.prod(field.shape):
            raise BadInput(f"give all {math.prod(field.shape):,} values.")
        each = [_read_value(replace(field, shape=()), item) for item in items]
        return np.reshape(each, field.shape).tolist()
    if ctype.kind == "b":
        return parse.boolean(value)
    if ctype.kind == "f":
        with np.errstate(over="ignore"):
            return float(ctype.type(parse.real(value)))
    read: Any = parse.integer_rows(value) if field.shape else parse.integer(value)
    if field.shape and not _fits(read, field.shape):
        form = " lists of up to ".join(map(str, field.shape))
        raise BadInput(f"give a list of {'up to ' if len(field.shape) == 1 else ''}{form} whole numbers.")
    bounds = np.iinfo(ctype)
    for number in _flattened(read):
        if not bounds.min <= number <= bounds.max:
            raise BadInput(f"{number:,} does not fit the field, which is {ctype.name}.")
    return read


def _fits(value: Any, shape: Sequence[int]) -> bool:
    if not shape:
        return isinstance(value, int)
    if not isinstance(value, list) or len(value) > shape[0] or (len(shape) > 1 and len(value) < shape[0]):
        return False
    return all(_fits(item, shape[1:]) for item in value)


def _flattened(value: Any) -> list[int]:
    return [number for item in value for number in _flattened(item)] if isinstance(value, list) else [value]


def check_runnable(schedule: Schedule) -> None:
    if schedule.ub_bytes_used > limits.EDITED_UB_BYTES:
        raise Rejected(f"it would allocate {words.size(schedule.ub_bytes_used)} of UB, which no core could.")


def cause_of(error: Rejected) -> str:
    """What a failure while laying out an edited kernel would be on the device."""
    if isinstance(error.__cause__, ZeroDivisionError | FloatingPointError):
        return "it would divide by zero."
    if isinstance(error.__cause__, OverflowError):
        return "its addresses would overflow 64 bits."
    return str(error)


def refusal(changes: Mapping[str, Any], cause: str) -> Rejected:
    shown = words.listed(f"{name} = {parse.as_text(value)[:60]}" for name, value in changes.items())
    return Rejected(f"The kernel cannot run with {shown}: {cause}", "edit")
