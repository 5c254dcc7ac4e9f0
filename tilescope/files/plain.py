"""A plain CSV: its columns are a link's parameters, and an id."""

import re
from collections.abc import Collection, Iterator, Mapping
from functools import partial
from typing import Any

from tilescope import links
from tilescope.files.rows import entry_of, on_platform, own_operator
from tilescope.files.sheet import Row, Sheet
from tilescope.records import Entry

_NOT_PARAMETERS = ("", "id", "note", "notes", "comment", "comments", "remark")
_BETWEEN_EDITS = re.compile(r"(?<![;,&\s])[;,&\s]+(?=[A-Za-z_]\w*\s*[:=])")


def is_header(names: Collection[str]) -> bool:
    return ("op" in names or "operator" in names) and sum(map(bool, names)) > 1


def entries(sheet: Sheet, platform: Mapping[str, Any]) -> Iterator[Entry]:
    for row in sheet.rows():
        read = partial(_read, row, sheet.names, platform)
        yield entry_of(read, row.get("id") or None, row.get("op", "operator"), row.place)


def _read(row: Row, names: list[str], platform: Mapping[str, Any]) -> Entry:
    row.check()
    own_operator(row.get("op", "operator"))
    params = [
        (name, value)
        for name, cell in zip(names, map(str.strip, row.cells), strict=False)
        if cell and name not in _NOT_PARAMETERS
        for value in (_BETWEEN_EDITS.split(cell.strip(";")) if name == "edit" else [cell])
    ]
    own = {"soc": row.get("soc", "chip"), "cores": row.get("cores"), "ub_bytes": row.get("ub_bytes", "ub")}
    params += on_platform({name: cell for name, cell in own.items() if cell}, platform).items()
    case, edit = links.from_params(params)
    return Entry(row.get("id") or None, case, edit or None)
