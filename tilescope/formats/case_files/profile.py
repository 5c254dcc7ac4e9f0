"""A profiler's op_summary or kernel_details CSV: one row for each launch, most of them repeats."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from functools import cache, partial
from itertools import chain, repeat
from typing import Any

from tilescope.base import parse, words
from tilescope.base.errors import BadInput
from tilescope.formats.case_files import names
from tilescope.formats.case_files.launches import Described, launch_case, launched_operator
from tilescope.formats.case_files.rows import NotOurs, duration_in, entry_of, launches_in, measured, on_platform
from tilescope.formats.case_files.sheet import Sheet, SheetRow
from tilescope.formats.records import Entry
from tilescope.model.declaration import Operator
from tilescope.model.registry import is_built_in

_TYPE, _NAME = ("type", "op_type"), ("name", "op_name")
_BLOCKS, _DURATION = ("block_dim", "block_num"), ("duration_us", "task_duration_us")
_TENSORS = [f"{side}_{part}" for side in ("input", "output") for part in ("shapes", "data_types", "formats")]
_UNIT = ("accelerator_core", "task_type")
_ELSEWHERE = re.compile("AI_?CPU|HCCL|COMMUNICATION|DSA|DVPP", re.IGNORECASE)
_ABSENT = ("", "N/A")
_FROM_TENSORS = ("dims", "output_size", "format")
_HEADINGS = (*_TYPE, *_NAME, *_BLOCKS, *_DURATION, *_TENSORS, *_UNIT)


def is_header(header: Collection[str]) -> bool:
    return all(any(name in header for name in group) for group in (_TYPE, (*_BLOCKS, *_DURATION, "input_data_types")))


def is_one(sheet: Sheet) -> bool:
    """People borrow a profile's headings. They seldom write its shapes and dtypes, or keep its blocks."""
    others = names.of_a_plain_sheet(sheet.names, _HEADINGS)
    if {"shape_1", "dtype"} & {*others.values()} or (others and not {*_BLOCKS} & {*sheet.names}):
        return False
    cells = zip(sheet.first_cells("input_shapes"), sheet.first_cells("input_data_types"), strict=True)
    tensors = [(shapes, dtypes) for shapes, dtypes in cells if shapes.upper() not in _ABSENT]
    return not tensors or any(re.fullmatch(r'[-\d,;" ]*', shapes) and dtypes.isupper() for shapes, dtypes in tensors)


def entries(sheet: Sheet, platform: Mapping[str, Any]) -> Iterator[Entry]:
    known: dict[tuple[object, ...], Entry] = {}
    ours, others = cache(_is_ours), names.of_a_plain_sheet(sheet.names, _HEADINGS)
    counts = [name for name, meant in others.items() if meant == "repeats"][:1]
    ignored = tuple(name for name in others if name not in counts)
    for row in sheet.rows():
        kind, name = row.get(*_TYPE), row.get(*_NAME)
        unit = _other_unit(row)
        launch = (kind, unit, "exact" in name.lower(), row.problem, *map(row.get, _TENSORS if ours(kind) else ()))
        if (entry := known.get(launch)) is None:
            entry = entry_of(partial(_read, row, platform), None, kind, row.place)
            known |= {} if entry.rejected else {launch: entry}  # a rejection names its own line
        yield replace(
            entry,
            id=name or None,
            measured_blocks=None if unit else measured(parse.integer, row.get(*_BLOCKS)),
            measured_us=duration_in(row.get(*_DURATION)),
            repeats=launches_in(row.get(*counts))[0] if counts else 1,
            ignored=ignored,
        )


def _other_unit(row: SheetRow) -> str | None:
    """What ran a launch, if it was not the AI cores."""
    if _ELSEWHERE.match(unit := row.get(*_UNIT)):
        return unit
    return "AI_CPU" if "AiCpu" in row.get(*_NAME) else None


def _other_code(kind: str, operator: Operator) -> str | None:
    """Why the launch may not have run the tiling that Tilescope has. A user's own operator is taken to be the one."""
    if not is_built_in(operator):
        return None
    if kind == "PRelu":
        return "CANN's built-in PRelu is other code than the experimental Prelu that Tilescope has."
    if tuple(operator.families) == ("950",):
        return f"Tilescope has the Ascend 950's {operator.label}, and other chips run other code."
    return None


def _is_ours(kind: str) -> bool:
    try:
        return bool(launched_operator(kind))
    except (NotOurs, BadInput):
        return False


def _read(row: SheetRow, platform: Mapping[str, Any]) -> Entry:
    row.check()
    if "input_shapes" not in row.columns:
        raise NotOurs("The profile has no shapes. Record it at level 1 or above.")
    if row.get(*_TYPE).upper() in _ABSENT:
        raise NotOurs("The row names no operator.")
    operator = launched_operator(row.get(*_TYPE))
    if unit := _other_unit(row):
        raise NotOurs(f"The launch ran on {words.quoted(unit)}, not on vector cores.")
    inputs, outputs = _tensors(row, "input"), _tensors(row, "output")
    if not (inputs if operator.inputs else outputs):
        raise NotOurs("The row has no shapes.")
    named = {"exact": True} if "exact" in row.get(*_NAME).lower() else {}
    case = launch_case(operator, inputs, outputs, named)
    unknown = [attr.name for attr in operator.attrs if attr.name not in (*_FROM_TENSORS, *named)]
    note = f"A profile holds no attributes: defaults stand in for {words.listed(unknown)}." if unknown else None
    return Entry(case=on_platform(case, platform), note=note, other_code=_other_code(row.get(*_TYPE), operator))


def _tensors(row: SheetRow, side: str) -> list[Described]:
    if (cell := row.get(f"{side}_shapes")).upper() in _ABSENT:
        return []
    shapes = [parse.shape(item) if item.strip() else () for item in cell.strip('"').split(";")]
    dtypes, formats = (chain(row.get(f"{side}_{part}").split(";"), repeat("")) for part in ("data_types", "formats"))
    return list(map(Described, shapes, dtypes, formats))
