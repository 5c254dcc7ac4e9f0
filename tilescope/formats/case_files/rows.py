"""What the readers share: a row that cannot be used becomes an entry that says why."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from tilescope.base import limits, progress
from tilescope.base.errors import BadInput, Rejected
from tilescope.formats.case_files.names import slip_for
from tilescope.formats.records import Entry
from tilescope.model.declaration import Operator
from tilescope.model.registry import find_operator, operators

_ROWS_FOR_EACH_REPORT = 1000


class NotOurs(Exception):
    """A sound row that is no case of Tilescope's. The message says why, and `meant` what it may be a slip for."""

    def __init__(self, message: str, meant: str | None = None) -> None:
        super().__init__(message)
        self.meant = meant


def entry_of(read: Callable[[], Entry], row_id: Any, op: Any, place: str) -> Entry:
    """What `read` gives, or the reason why it gives nothing. `place` is such as "Line 7"."""
    try:
        return read()
    except NotOurs as reason:
        return Entry(row_id, {"op": op} if op else None, skipped=str(reason), meant=reason.meant)
    except Rejected as error:
        return Entry(row_id, {"op": op} if op else None, rejected=f"{place}: {error}", error=error.copied())


def own_operator(name: str) -> Operator:
    if not name.strip():
        raise BadInput("The row names no operator.", "op")
    try:
        return find_operator(name)
    except BadInput as error:
        if not re.fullmatch(r"[\w -]+", name.strip(), re.ASCII):  # no operator is called that, so it is a slip
            raise
        raise NotOurs(str(error), slip_for(name.strip().lower(), operators())) from None


def check_row_count(rows: int) -> None:
    if rows > limits.FILE_ROWS:
        raise BadInput(f"The file has more than the limit of {limits.FILE_ROWS:,} rows. Split it.")


def reporting(done: int, total: int) -> None:
    if done % _ROWS_FOR_EACH_REPORT == 0:
        progress.report("Reading the file", done / total)


def on_platform(given: Mapping[str, Any], platform: Mapping[str, Any]) -> dict[str, Any]:
    """A case or a link's parameters, with what they lack of the platform. A chip stands for its cores and UB."""
    has = {str(name).lower() for name, value in given.items() if value is not None}
    if "soc" in has or {"cores", "ub_bytes"} <= has:
        return dict(given)
    return {**given, **{name: value for name, value in platform.items() if name not in has}}
