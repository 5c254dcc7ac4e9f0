"""A plain sheet: its columns are a link's parameters, under those names or the ones that people use for them."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache, partial
from typing import Any

from tilescope.base import dtypes, parse, words
from tilescope.base.errors import BadInput
from tilescope.formats import links
from tilescope.formats.case_files import implied, names
from tilescope.formats.case_files.rows import NotOurs, duration_in, entry_of, launches_in, on_platform, own_operator
from tilescope.formats.case_files.sheet import Sheet, SheetRow
from tilescope.formats.records import Entry
from tilescope.model.case import Case
from tilescope.model.declaration import Operator
from tilescope.model.registry import is_built_in

_BETWEEN_EDITS = re.compile(r"(?<![;,&\s])[;,&\s]+(?=[A-Za-z_]\w*\s*[:=])")
_BETWEEN_DTYPES = re.compile(r"\s*[;,；，]\s*")
_TOTAL = re.compile(r"\s*(?:(?:sub|grand )?total|sum|合计|总计|小计)\W*", re.IGNORECASE)
_NAMESPACE = re.compile(r"^(?:(?:torch|nn|functional|f|aten|mindspore|ops)(?:\.|::))+", re.IGNORECASE)
_BRACKETED_SHAPE = re.compile(r"[\[(（【][^\[\]()（）【】]*[\])）】]")
_BETWEEN_BRACKETS = re.compile(r"(?:[\s,;，；、+\[\]()]|torch\.Size)*")
# FP8 must be refused, not run as the default.
_LIKE_A_DTYPE = re.compile(r"(?:dt_)?(?:b?f(?:p|loat)?|u?int|hif\w*|mx\w+|[nth]f|complex|[we])_?\d", re.IGNORECASE)
_ABOUT_THE_ROW = ("op", "id", "repeats", "duration", "output_shape")
_ASIDE = "(ignored)"


def known_columns(header: Collection[str]) -> int:
    """0 for no header. A title such as "Operator,PReLU" counts for less than the real header below it."""
    meanings = names.meanings(header)
    # A legend may have a column `type` too, but no shapes.
    has_operators = "op" in map(names.meaning, header) or {"op", "shape_1"} <= {*meanings.values()}
    if not has_operators or sum(map(bool, header)) < 2:
        return 0
    parameters = names.usual_parameters()
    return sum(name in parameters or names.is_other_name(meant) for name, meant in meanings.items())


def entries(sheet: Sheet, platform: Mapping[str, Any]) -> Iterator[Entry]:
    id_columns, op_columns = _columns_meaning("id", sheet.names), _columns_meaning("op", sheet.names)
    roles_for = cache(partial(_roles, sheet.names))

    def read(row: SheetRow) -> Entry:
        row.check()
        if not row.get(*op_columns) and any(map(_TOTAL.fullmatch, row.cells)):
            raise NotOurs("The row is a total.")
        operator = own_operator(_NAMESPACE.sub("", row.get(*op_columns)))
        return _read(row, operator, sheet.names, roles_for(operator), platform)

    for row in sheet.rows():
        yield entry_of(partial(read, row), row.get(*id_columns) or None, row.get(*op_columns), row.place)


def _columns_meaning(wanted: str, header: Sequence[str]) -> list[str]:
    """The column of that very name comes first. Beside an op_type, an op_name is the launch's."""
    found = [name for name, meant in names.meanings(header).items() if meant == wanted]
    return sorted(
        found, key=lambda name: (name != wanted, name in names.SERIAL_NUMBERS, name.endswith(("_name", "名称")))
    )


def _shape_parameters(operator: Operator) -> list[str]:
    shapes = [item.name for item in operator.inputs] + [attr.name for attr in operator.attrs if attr.kind == "shape"]
    return [name.lower() for name in shapes]


def _roles(header: Sequence[str], operator: Operator) -> list[str]:
    """What each column gives to this operator. One that is left under a name of its own rejects a row that fills it."""
    own, meanings = names.own_parameters(operator), names.meanings(header)
    by_place = {f"shape_{place}": name for place, name in enumerate(_shape_parameters(operator), 1)}
    lacking = {*own, *names.SHARED, "edit"} - {*map(names.meaning, header), *header}
    parameters = {*names.usual_parameters(), *own}

    def role(column: str) -> str:
        meant = meanings[column]
        if not column or column in own:
            return own.get(column, "")
        if meant in _ABOUT_THE_ROW:
            return meant if [column] == _columns_meaning(meant, header)[:1] else _ASIDE
        if meant == "format" and meant not in own:  # every tensor has one, whether or not its operator cares
            return _ASIDE
        if (meant := by_place.get(meant, meant)) in parameters:
            is_loose = links.usual_name(column) not in parameters  # so it gives way to the parameter's own column
            return _ASIDE if is_loose and meant in map(links.usual_name, header) else meant
        return column if column in parameters or names.misspelling_of(column, lacking) else _ASIDE

    return [*map(role, header)]


def _read(
    row: SheetRow, operator: Operator, header: Sequence[str], roles: Sequence[str], platform: Mapping[str, Any]
) -> Entry:
    texts = [" ".join(cell.split()) for cell in row.cells]
    roles = [_role_in_row(column, role, row.get(column)) for column, role in zip(header, roles, strict=True)]
    cells = [pair for role, text in zip(roles, texts, strict=False) if text for pair in _spread(role, text, operator)]
    filled, columns = dict(cells), {role: column for column, role in zip(header, roles, strict=True)}
    layout = implied.layout_in(columns.get(next(iter(_shape_parameters(operator)), ""), ""))
    output = filled.get("output_shape", "")
    derived = implied.parameters(operator, filled, layout, output)
    given = [pair for pair in cells if pair[0] not in ("", *_ABOUT_THE_ROW, _ASIDE, *derived)]
    own = {name: filled[name] for name in links.PLATFORM if name in filled}
    params = [("op", operator.name), *given, *derived.items()]
    params += [(name, value) for name, value in on_platform(own, platform).items() if name not in own]
    ignored = tuple(name for name, role in zip(header, roles, strict=True) if role == _ASIDE)
    notes = [names.ignoring(ignored)]
    if (
        is_built_in(operator)
        and "x1" in filled
        and "x2" in _shape_parameters(operator)
        and "x2" not in (*roles, *filled)
    ):
        params.append(("x2", filled["x1"]))
        notes.append("x2 was taken to have the shape of x1; a column shape2 gives it another.")
    try:
        case, edit = links.from_params(params)
    except BadInput as error:
        raise _with_missing_column(error, operator, [*roles, *filled], names.ignoring(ignored)) from None
    notes += [_axes_note(name, filled.get(name.lower(), "")) for name in _shapes(case)]
    notes += implied.notes(case, filled | derived, layout, output)
    repeats, unread = launches_in(filled.get("repeats", ""))
    duration = duration_in(filled.get("duration", ""))
    return Entry(
        (row.get(columns["id"]) if "id" in columns else "") or None,
        case,
        edit or None,
        note=" ".join(filter(None, [*notes, unread])) or None,
        repeats=repeats,
        measured_us=duration and duration * names.microseconds_in(columns["duration"]),
        ignored=ignored,
        lacks_dtype="dtype" not in filled,
    )


def _role_in_row(column: str, role: str, cell: str) -> str:
    """A column `precision` or 精度 holds dtypes in a model's sheet, but tolerances in a sheet of tests."""
    if role == "dtype" and cell and names.meaning(column) != "dtype" and not _LIKE_A_DTYPE.match(cell):
        try:
            dtypes.dtype_name(_BETWEEN_DTYPES.split(cell)[0])
        except BadInput:
            return _ASIDE
    return role


def _spread(role: str, cell: str, operator: Operator) -> list[tuple[str, str]]:
    """The parameters that a cell gives: it may hold several edits, or all of an operator's shapes."""
    if role == "edit":
        return [(role, edit) for edit in _BETWEEN_EDITS.split(cell.strip(";"))]
    if role == "dtype":  # one for each input, as a profile has them
        return [(role, ";".join(dict.fromkeys(filter(None, _BETWEEN_DTYPES.split(cell)))))]
    wanted = _shape_parameters(operator)
    if [role] != wanted[:1] or len(shapes := _shapes_in(cell)) < 2:
        return [(role, cell)]
    if len(shapes) > len(wanted):
        raise BadInput(f"{words.quoted(cell)} holds {len(shapes)} shapes, but {operator.label} takes {len(wanted)}.")
    return list(zip(wanted, shapes, strict=False))


def _shapes_in(cell: str) -> list[str]:
    """`[8,64], [64]` and `8x64; 64` are two shapes each, but `8;64` is one."""
    if cell.startswith('"') and ";" in cell:  # as copied from a profile
        return cell.strip('"').split(";")
    if _BETWEEN_BRACKETS.fullmatch(_BRACKETED_SHAPE.sub("", cell)):
        return _BRACKETED_SHAPE.findall(cell)
    return re.split("[;；]", cell.strip(";；")) if re.search(r"\d ?[xX×*,，] ?\d", cell) else [cell]


def _with_missing_column(error: BadInput, operator: Operator, given: Collection[str], ignored: str | None) -> BadInput:
    """To be asked for a shape is baffling when the row has one, under a heading that was not understood."""
    name, wanted = (error.field or "").lower(), _shape_parameters(operator)
    if name in given or name not in wanted[: len(operator.inputs)]:
        return error
    heading = "shape" if name == wanted[0] else name
    return BadInput(f"No column gives the shape of {error.field}. Name one {heading}. {ignored or ''}".strip())


def _shapes(case: Case) -> list[str]:
    """The shapes that could have had one axis."""
    return [*case.inputs] or [attr.name for attr in case.operator.attrs if attr.kind == "shape"]


def _axes_note(name: str, cell: str) -> str | None:
    if not parse.may_be_one_number(cell):
        return None
    axes, one = cell.count(",") + 1, cell.replace(",", "")
    return f"{name}: {words.quoted(cell)} was read as {axes} axes; for one axis, write {one}."
