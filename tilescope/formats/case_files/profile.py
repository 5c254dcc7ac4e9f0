"""A profiler's op_summary or kernel_details CSV: one row for each launch, most of them repeats."""

import math
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import replace
from functools import cache, partial
from itertools import chain, repeat
from typing import Any, TypeVar

from tilescope.base import parse, words
from tilescope.base.errors import BadInput
from tilescope.formats.case_files.launches import Tensor, launch_case, launched_operator
from tilescope.formats.case_files.rows import NotOurs, entry_of, on_platform
from tilescope.formats.case_files.sheet import Row, Sheet
from tilescope.formats.records import Entry

_TYPE, _NAME = ("type", "op_type"), ("name", "op_name")
_BLOCKS, _DURATION = ("block_dim", "block_num"), ("duration_us", "task_duration_us")
_TENSORS = [f"{side}_{part}" for side in ("input", "output") for part in ("shapes", "data_types", "formats")]
_ABSENT = ("", "N/A")
_FROM_TENSORS = ("dims", "output_size", "format")
_T = TypeVar("_T", int, float)


def is_header(names: Collection[str]) -> bool:
    return all(any(name in names for name in group) for group in (_TYPE, (*_BLOCKS, *_DURATION, "input_data_types")))


def entries(sheet: Sheet, platform: Mapping[str, Any]) -> Iterator[Entry]:
    known: dict[tuple[object, ...], Entry] = {}
    ours = cache(_is_ours)
    for row in sheet.rows():
        kind, name = row.get(*_TYPE), row.get(*_NAME)
        launch = (kind, "exact" in name.lower(), row.problem, *map(row.get, _TENSORS if ours(kind) else ()))
        if (entry := known.get(launch)) is None:
            entry = entry_of(partial(_read, row, platform), None, kind, row.place)
            known |= {} if entry.rejected else {launch: entry}  # a rejection names its own line
        blocks = _measured(parse.integer, row.get(*_BLOCKS))
        duration = _measured(parse.real, row.get(*_DURATION).replace(",", "."))  # Excel may save a decimal comma
        yield replace(entry, id=name or None, measured_blocks=blocks, measured_us=duration)


def _is_ours(kind: str) -> bool:
    try:
        return bool(launched_operator(kind))
    except (NotOurs, BadInput):
        return False


def _read(row: Row, platform: Mapping[str, Any]) -> Entry:
    row.check()
    if "input_shapes" not in row.columns:
        raise NotOurs("The profile has no shapes. Record it at level 1 or above.")
    if row.get(*_TYPE).upper() in _ABSENT:
        raise NotOurs("The row names no operator.")
    operator = launched_operator(row.get(*_TYPE))
    inputs, outputs = _tensors(row, "input"), _tensors(row, "output")
    if not (inputs if operator.inputs else outputs):
        raise NotOurs("The row has no shapes.")
    named = {"exact": True} if "exact" in row.get(*_NAME).lower() else {}
    case = launch_case(operator, inputs, outputs[0] if outputs else None, named)
    unknown = [attr.name for attr in operator.attrs if attr.name not in (*_FROM_TENSORS, *named)]
    note = f"A profile holds no attributes: defaults stand in for {words.listed(unknown)}." if unknown else None
    return Entry(case=on_platform(case, platform), note=note)


def _tensors(row: Row, side: str) -> list[Tensor]:
    if (cell := row.get(f"{side}_shapes")).upper() in _ABSENT:
        return []
    shapes = [parse.shape(item) if item.strip() else () for item in cell.strip('"').split(";")]
    dtypes, formats = (chain(row.get(f"{side}_{part}").split(";"), repeat("")) for part in ("data_types", "formats"))
    return list(map(Tensor, shapes, dtypes, formats))


def _measured(read: Callable[[object], _T], cell: str) -> _T | None:
    """None where nothing was measured, which a profiler also writes as 0."""
    try:
        return value if 0 < (value := read(cell)) < math.inf else None
    except BadInput:
        return None
