"""CANN's TTK test CSV, in which a row is a kernel's launch or an aclnn call, and cells are Python literals."""

import ast
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import chain, repeat
from typing import Any

from tilescope.base import limits, parse, words
from tilescope.base.errors import BadInput
from tilescope.formats.case_files import aclnn, names
from tilescope.formats.case_files.launches import Described, launch_case, launched_operator, output_mismatch
from tilescope.formats.case_files.rows import NotOurs, entry_of, on_platform
from tilescope.formats.case_files.sheet import Sheet, SheetRow
from tilescope.formats.records import Entry

_TILE_THE_LOGICAL_SHAPE = ("prelu", "upsample_nearest")  # the rest tile the shape as it is stored
_OWN_HEADINGS = ("input_", "output_", "tensor_", "scalar_")  # how they begin
_ABSENT = Described((), "")
_DEFAULT_SCALAR_RANGE = (-2, 2)  # from which TTK draws a scalar that attributes does not fix


def is_header(header: Collection[str]) -> bool:
    return {"op_name", "input_shapes"} <= {*header} or {"api_name", "tensor_view_shapes"} <= {*header}


def is_one(sheet: Sheet) -> bool:
    """People's own sheets have an op_name and input_shapes too, but no tuples of shapes or of dtypes."""
    if "tensor_view_shapes" in sheet.names:
        return True
    is_named = {"testcase_name", "input_dtypes"} <= {*sheet.names} and not _others(sheet)
    cells = zip(sheet.first_cells("input_shapes"), sheet.first_cells("input_dtypes"), strict=True)
    return is_named or any(dtypes and (shapes.startswith("((") or dtypes[0] in "(['") for shapes, dtypes in cells)


def _others(sheet: Sheet) -> tuple[str, ...]:
    return tuple(names.of_a_plain_sheet(sheet.names, [name for name in sheet.names if name.startswith(_OWN_HEADINGS)]))


def entries(sheet: Sheet, platform: Mapping[str, Any]) -> Iterator[Entry]:
    ignored = _others(sheet)
    for row in sheet.rows():
        name = row.get("testcase_name") or None
        entry = entry_of(partial(_read, row, name, platform), name, row.get("op_name", "api_name"), row.place)
        yield replace(entry, ignored=ignored)


def _read(row: SheetRow, name: str | None, platform: Mapping[str, Any]) -> Entry:
    row.check()
    if not parse.boolean(row.get("is_enabled") or True):
        raise NotOurs("The file turns this row off (is_enabled).")
    case, note = _call(row) if "tensor_view_shapes" in row.columns else _launch(row)
    return Entry(name, on_platform(case, platform), note=note)


def _call(row: SheetRow) -> tuple[dict[str, Any], str | None]:
    attrs = _attrs(row)
    if aclnn.operator_called(call := row.get("api_name")) in ("add", "sub"):
        attrs.setdefault("alpha", _first_scalar_range(row))
    tensors = _tensors(row, "tensor_view_shapes", "tensor_dtypes", "tensor_formats")
    return aclnn.call_case(call, tensors, attrs, [*map(str, _items(row, "scalar_dtypes"))])


def _first_scalar_range(row: SheetRow) -> Any:
    ranges = _items(row, "scalar_data_ranges")
    return (ranges[0] if ranges and isinstance(ranges[0], list | tuple) else ranges) or _DEFAULT_SCALAR_RANGE


def _launch(row: SheetRow) -> tuple[dict[str, Any], str | None]:
    operator = launched_operator(row.get("op_name"))
    stored = inputs = _tensors(row, "input_shapes", "input_dtypes", "input_formats")
    outputs = _tensors(row, "output_shapes", "output_dtypes", "output_formats")
    if operator.name in _TILE_THE_LOGICAL_SHAPE:
        inputs = _tensors(row, "input_ori_shapes", "input_dtypes", "input_ori_formats") or stored
        outputs = _tensors(row, "output_ori_shapes", "output_dtypes", "output_ori_formats") or outputs
    case = launch_case(operator, inputs, outputs, _attrs(row))
    if mismatch := output_mismatch(case, outputs):
        raise BadInput(mismatch)
    if not stored or inputs[0].shape == stored[0].shape:
        return case, None
    return case, f"x is stored as {stored[0].format} {words.shape(stored[0].shape)}; the case has its logical shape."


def _attrs(row: SheetRow) -> dict[str, Any]:
    if not isinstance(attrs := _literal(row, "attributes") or {}, dict):
        raise BadInput("attributes: write them like {'decimals': 2}.")
    # Only plain values are kept, as a case is printed back as JSON.
    return {str(name): value if isinstance(value, int | float | None) else str(value) for name, value in attrs.items()}


def _tensors(row: SheetRow, shapes: str, dtypes: str, formats: str) -> list[Described]:
    listed = _items(row, shapes)
    if listed and all(isinstance(size, int) for size in listed):  # ((8, 64)), without the comma that makes it a tuple
        listed = [listed]
    described = zip(listed, _each(_items(row, dtypes), ""), _each(_items(row, formats), "ND"), strict=False)
    return [
        _ABSENT if shape is None else Described(parse.shape(shape), dtype, layout) for shape, dtype, layout in described
    ]


def _each(items: list[Any], missing: str) -> Iterator[str]:
    """One value stands for every tensor."""
    return map(str, chain(items, repeat(items[0] if len(items) == 1 else missing)))


def _items(row: SheetRow, column: str) -> list[Any]:
    value = _literal(row, column)
    return list(value) if isinstance(value, list | tuple) else [] if value is None else [value]


class _BareWords(ast.NodeTransformer):
    """Bare words become values: inf and nan numbers, and the rest strings."""

    def visit_Name(self, node: ast.Name) -> ast.Constant:
        return ast.Constant(float(node.id) if node.id in ("inf", "nan") else node.id)


def _literal(row: SheetRow, column: str) -> Any:
    if len(cell := row.get(column)) > limits.TEXT_CHARACTERS:
        raise BadInput(f"{column}: the cell is longer than the limit of {limits.TEXT_CHARACTERS:,} characters.")
    try:
        return ast.literal_eval(_BareWords().visit(ast.parse(cell or "None", mode="eval")))
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        raise BadInput(f"{column}: {words.quoted(cell)} is not a Python literal.") from None
