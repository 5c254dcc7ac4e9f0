"""A plain sheet: its columns are a link's parameters, under those names or the ones that people use for them."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache, partial
from typing import Any

from tilescope.base import parse, words
from tilescope.base.errors import BadInput
from tilescope.formats import links
from tilescope.formats.case_files import names
from tilescope.formats.case_files.rows import NotOurs, entry_of, on_platform, own_operator
from tilescope.formats.case_files.sheet import Sheet, SheetRow
from tilescope.formats.records import Entry
from tilescope.model.case import Case
from tilescope.model.declaration import Operator

_BETWEEN_EDITS = re.compile(r"(?<![;,&\s])[;,&\s]+(?=[A-Za-z_]\w*\s*[:=])")
_TOTAL = re.compile(r"\s*(?:(?:sub|grand )?total|sum|合计|总计|小计)\W*", re.IGNORECASE)
_ASIDE = "(ignored)"


def known_columns(header: Collection[str]) -> int:
    """0 for no header. A title such as "Operator,PReLU" counts for less than the real header below it."""
    if "op" not in map(names.meaning, header) or sum(map(bool, header)) < 2:
        return 0
    parameters = names.usual_parameters()
    return sum(name in parameters or names.is_other_name(name) for name in {*header})


def entries(sheet: Sheet, platform: Mapping[str, Any]) -> Iterator[Entry]:
    id_columns, op_columns = _columns_meaning("id", sheet.names), _columns_meaning("op", sheet.names)
    roles_for = cache(partial(_roles, sheet.names))

    def read(row: SheetRow) -> Entry:
        row.check()
        if not row.get(*op_columns) and any(map(_TOTAL.fullmatch, row.cells)):
            raise NotOurs("The row is a total.")
        return _read(row, sheet.names, roles_for(own_operator(row.get(*op_columns))), platform)

    for row in sheet.rows():
        yield entry_of(partial(read, row), row.get(*id_columns) or None, row.get(*op_columns), row.place)


def _columns_meaning(wanted: str, header: Sequence[str]) -> list[str]:
    """The column of that very name comes first. Beside an op_type, an op_name is the launch's."""
    found = [name for name in header if names.meaning(name) == wanted]
    return sorted(found, key=lambda name: (name != wanted, name.endswith(("_name", "名称"))))


def _roles(header: Sequence[str], operator: Operator) -> list[str]:
    """What each column gives to this operator. One that is left under a name of its own rejects a row that fills it."""
    own = names.own_parameters(operator)
    shapes = [item.name for item in operator.inputs] + [attr.name for attr in operator.attrs if attr.kind == "shape"]
    by_place = {f"shape_{place}": name.lower() for place, name in enumerate(shapes, 1)}
    lacking = {*own, *names.SHARED, "edit"} - {*map(names.meaning, header), *header}
    parameters = {*names.usual_parameters(), *own}

    def role(column: str) -> str:
        meant = names.meaning(column)
        if not column or column in own:
            return own.get(column, "")
        if meant in ("id", "op", "repeats"):
            return meant if column == _columns_meaning(meant, header)[0] else _ASIDE
        if (meant := by_place.get(meant, meant)) in parameters:
            is_loose = links.usual_name(column) not in parameters  # so it gives way to the parameter's own column
            return _ASIDE if is_loose and meant in map(links.usual_name, header) else meant
        return column if column in parameters or names.slip_for(column, lacking) else _ASIDE

    return [*map(role, header)]


def _read(row: SheetRow, header: Sequence[str], roles: Sequence[str], platform: Mapping[str, Any]) -> Entry:
    cells = [(role, " ".join(cell.split())) for role, cell in zip(roles, row.cells, strict=False) if cell.strip()]
    filled = dict(cells)
    params = [
        (role, value)
        for role, cell in cells
        if role not in ("", "id", "repeats", _ASIDE)
        for value in (_BETWEEN_EDITS.split(cell.strip(";")) if role == "edit" else [cell])
    ]
    own = {name: filled[name] for name in links.PLATFORM if name in filled}
    params += [(name, value) for name, value in on_platform(own, platform).items() if name not in own]
    case, edit = links.from_params(params)
    ignored = [name for name, role in zip(header, roles, strict=True) if role == _ASIDE]
    notes = [names.ignoring(ignored), *(_axes_note(name, filled.get(name.lower(), "")) for name in _shapes(case))]
    note = " ".join(filter(None, notes)) or None
    row_id = row.get(header[roles.index("id")]) if "id" in roles else None
    return Entry(row_id or None, case, edit or None, note=note, repeats=_repeats(filled.get("repeats", 1)))


def _shapes(case: Case) -> list[str]:
    """The shapes that could have had one axis."""
    return [*case.inputs] or [attr.name for attr in case.operator.attrs if attr.kind == "shape"]


def _axes_note(name: str, cell: str) -> str | None:
    if not parse.may_be_one_number(cell):
        return None
    axes, one = cell.count(",") + 1, cell.replace(",", "")
    return f"{name}: {words.quoted(cell)} was read as {axes} axes; for one axis, write {one}."


def _repeats(cell: object) -> int:
    try:
        return max(0, parse.integer(cell))
    except BadInput:
        return 1  # such a column may hold anything, and only the order of a survey depends on it
