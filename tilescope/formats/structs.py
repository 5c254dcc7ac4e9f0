"""Tiling data as the bytes of a C struct: from printed text to named fields, and from a plan to a test's string."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from tilescope.base import parse, words
from tilescope.base.arithmetic import ceil_div, round_up
from tilescope.base.errors import BadInput, Rejected
from tilescope.formats.printed import Printed, read_printed
from tilescope.host.edits import BLOCK_DIM
from tilescope.host.planning import Plan
from tilescope.model.declaration import Field, Operator
from tilescope.model.registry import find_operator

WORD_BYTES = 8
MOST_ALIGNMENT_BYTES = 64  # past this, extra bytes that are not zero may be the start of a longer struct


class Compared(NamedTuple):
    field: Field
    pasted: Any
    planned: Any

    @property
    def differs(self) -> bool:
        return bool(parse.as_json(self.pasted) != parse.as_json(self.planned))  # as JSON, NaN equals NaN


@dataclass(frozen=True)
class Decoded:
    tiling: dict[str, Any]
    tiling_key: int | None  # if it was given, or the text names it
    block_dim: int | None  # if the text names it, or a field repeats it
    form: str
    fields: Sequence[Field]
    derived: dict[str, Any] = field(default_factory=dict)  # what a shorter struct leaves to the kernel

    def to_dict(self) -> dict[str, Any]:
        known = {name: getattr(self, name) for name in ("tiling_key", BLOCK_DIM) if getattr(self, name) is not None}
        return known | {"tiling": parse.as_json(self.tiling)}

    def beside(self, plan: Plan) -> list[Compared]:
        """Each decoded value with the plan's, which is None where the plan has another struct."""
        launch = [
            Compared(Field("tiling_key", "Which branch of the kernel runs."), self.tiling_key, plan.tiling_key),
            Compared(Field(BLOCK_DIM, "Blocks launched."), self.block_dim, plan.block_dim),
        ]
        fields = [Compared(item, self.tiling[item.name], plan.tiling.get(item.name)) for item in self.fields]
        return [row for row in launch if row.pasted is not None] + fields

    def as_edit(self, plan: Plan) -> dict[str, Any]:
        """The edit that turns a plan into this one. Raises Rejected if no edit can."""
        if self.tiling_key not in (None, plan.tiling_key) or any(name not in plan.tiling for name in self.tiling):
            theirs = "another mode" if self.tiling_key is None else f"key {self.tiling_key}"
            raise Rejected(
                f"The pasted data is for {theirs}, and this case takes key {plan.tiling_key}. An edit cannot change "
                "the key: set the shapes, dtype and chip of the launch that printed it."
            )
        implied = {name: value for name, value in self.derived.items() if value != plan.tiling[name]}
        return implied | {row.field.name: row.pasted for row in self.beside(plan) if row.differs}


def layout(fields: Sequence[Field]) -> np.dtype[Any]:
    """The struct as a little-endian C compiler lays it out."""
    stored = [(item.name, np.dtype(item.ctype).newbyteorder("<"), item.shape) for item in fields if item.ctype]
    offsets = [item.offset for item in fields if item.ctype]
    if not stored or None in offsets:
        return np.dtype(stored, align=True)
    names, formats = [name for name, *_ in stored], [np.dtype((ctype, shape)) for _, ctype, shape in stored]
    return np.dtype({"names": names, "formats": formats, "offsets": [offset or 0 for offset in offsets]})


def encode(plan: Plan) -> str:
    """The plan as a unit test's expected string: signed 64-bit words, each followed by a space.

    Zeros complete the last word of a struct that ends inside one.
    """
    fields = _declared(plan.case.operator, plan.tiling_key)
    struct = np.zeros((), layout(fields))
    for item in fields:
        if item.ctype and item.name in plan.tiling:
            _write(struct[item.name], plan.tiling[item.name])
    return "".join(f"{word} " for word in np.frombuffer(struct.tobytes().ljust(_in_words(struct.nbytes), b"\0"), "<i8"))


def _in_words(n_bytes: int) -> int:
    return round_up(n_bytes, WORD_BYTES)


def decode(op: str, text: str, key: int | None = None) -> Decoded:
    """Named fields from tiling data as CANN prints it. `key` picks the struct where an operator has several."""
    operator, printed = find_operator(op), read_printed(text)
    key = printed.key if key is None else key
    keys = [key] if key is not None else [0] if isinstance(operator.fields, Sequence) else list(operator.fields)
    choices = {layout(fields): fields for fields in (_declared(operator, one) for one in keys)}
    later = operator.later_struct
    sizes = {struct.itemsize for struct in choices}
    printed = _narrowed(printed, sizes | ({later.n_bytes} if later else set()))
    fields = _later_fields(operator, printed, key, min(sizes))
    is_later = fields is not None
    if fields is None:
        fields = choices[_fitting(operator, printed, sorted(choices, key=lambda struct: struct.itemsize))]
    values = np.frombuffer(printed.data, layout(fields), 1)[0]
    shown = [item for item in fields if item.ctype and item.shown]
    tiling = {item.name: _in_use(values, item).tolist() for item in shown}
    derived = later.derive(tiling) if later and is_later else {}
    known, repeating = derived | tiling, operator.fields_of(keys[0]) if is_later else shown
    repeated = next((known.get(item.name) for item in repeating if item.is_block_dim), None)
    block_dim = repeated if printed.block_dim is None else printed.block_dim
    return Decoded(tiling, key, block_dim, printed.form, shown, derived)


def _in_use(values: Any, item: Field) -> Any:
    return values[item.name][..., : max(0, values[item.length])] if item.length else values[item.name]


def _later_fields(operator: Operator, printed: Printed, key: int | None, usual_bytes: int) -> Sequence[Field] | None:
    """The later struct's fields, if the text holds that one. With a log's added bytes, only its content can tell."""
    if (later := operator.later_struct) is None or len(printed.data) < later.n_bytes:
        return None
    if len(printed.data) == later.n_bytes >= printed.stated_bytes:
        return later.fields(printed.data, key)
    could_be_usual = len(printed.data) >= usual_bytes and any(printed.data[later.n_bytes : usual_bytes])
    if printed.form == "int64 words" or could_be_usual or later.fields(printed.data, None) is None:
        return None
    return later.fields(printed.data, key)


def _declared(operator: Operator, key: int) -> Sequence[Field]:
    if fields := operator.fields_of(key):
        return fields
    if operator.fields:
        raise BadInput(f"{operator.label} has no tiling key {key}. Is this another operator's data?")
    raise Rejected(f"{operator.label} declares no fields, so the layout of its tiling data is unknown.")


def _write(place: Any, value: Any) -> None:
    """Lists that a plan cuts short leave the rest of each row zero."""
    if place.ndim:
        for index, item in enumerate(value[: len(place)]):
            _write(place[index, ...], item)
    else:
        with np.errstate(over="ignore"):
            place[...] = np.asarray(-np.nan if value != value else value)  # x86-64 gives 0 / 0 a sign bit


def _narrowed(printed: Printed, sizes: set[int]) -> Printed:
    """Bare numbers are the log's words, copied without its prefix, if they fill a struct only as 32-bit words."""
    is_whole = len(printed.data) in map(_in_words, sizes)
    if printed.form != "int64 words" or is_whole or len(printed.data) // 2 not in sizes:
        return printed
    wide = np.frombuffer(printed.data, "<u8")
    return printed if wide.max() >= 2**32 else printed._replace(data=wide.astype("<u4").tobytes(), form="uint32 words")


def _fitting(operator: Operator, printed: Printed, structs: Sequence[np.dtype[Any]]) -> np.dtype[Any]:
    """A test prints exactly the struct. A log or a dump may add bytes at the end."""
    size, exact = len(printed.data), printed.form == "int64 words"
    for struct in structs:
        extra = printed.data[struct.itemsize :]
        is_padding = max(size, printed.stated_bytes) - struct.itemsize < MOST_ALIGNMENT_BYTES or not any(extra)
        if size in (struct.itemsize, _in_words(struct.itemsize)) or (
            extra and not exact and (is_padding or struct is structs[-1])
        ):
            return struct
    unit = {"int64 words": 8, "uint32 words": 4, "hex bytes": 1}[printed.form]
    sizes = [struct.itemsize for struct in structs] + ([operator.later_struct.n_bytes] if operator.later_struct else [])
    needed = words.listed((f"{ceil_div(n_bytes, unit):,}" for n_bytes in sorted(sizes)), "or")
    counts = f"{operator.label}'s tiling data has {needed} {printed.form}, and this has {size // unit:,}"
    if size < structs[-1].itemsize:
        raise BadInput(f"The text is too short: {counts}.")
    raise BadInput(f"The text is too long: {counts}. Is it another operator's?")
