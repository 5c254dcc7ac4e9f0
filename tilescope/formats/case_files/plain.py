"""A plain CSV: its columns are a link's parameters, and an id."""

import re
from collections.abc import Collection, Iterator, Mapping
from functools import partial
from typing import Any

from tilescope.formats import links
from tilescope.formats.case_files.rows import asides, entry_of, ignoring, on_platform, own_operator
from tilescope.formats.case_files.sheet import Row, Sheet
from tilescope.formats.records import Entry

_BETWEEN_EDITS = re.compile(r"(?<![;,&\s])[;,&\s]+(?=[A-Za-z_]\w*\s*[:=])")


def is_header(names: Collection[str]) -> bool:
    return ("op" in names or "operator" in names) and sum(map(bool, names)) > 1


def entries(sheet: Sheet, platform: Mapping[str, Any]) -> Iterator[Entry]:
    ignored = asides(name for name in sheet.names if name not in ("", "id"))
    names = ["" if name in ("id", *ignored) else name for name in sheet.names]
    for row in sheet.rows():
        read = partial(_read, row, names, ignoring(ignored), platform)
        yield entry_of(read, row.get("id") or None, row.get("op", "operator"), row.place)


def _read(row: Row, names: list[str], note: str | None, platform: Mapping[str, Any]) -> Entry:
    row.check()
    own_operator(row.get("op", "operator"))
    params = [
        (name, value)
        for name, cell in zip(names, (" ".join(cell.split()) for cell in row.cells), strict=False)
        if cell and name
        for value in (_BETWEEN_EDITS.split(cell.strip(";")) if name == "edit" else [cell])
    ]
    own = {"soc": row.get("soc", "chip"), "cores": row.get("cores"), "ub_bytes": row.get("ub_bytes", "ub")}
    filled = on_platform({name: cell or None for name, cell in own.items()}, platform)
    params += [(name, value) for name, value in filled.items() if value is not None and not own[name]]
    case, edit = links.from_params(params)
    return Entry(row.get("id") or None, case, edit or None, note=note)
