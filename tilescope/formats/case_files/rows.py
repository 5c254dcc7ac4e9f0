"""What the readers share: a row that cannot be used becomes an entry that says why."""

import math
import re
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from tilescope.base import limits, parse, progress, words
from tilescope.base.errors import BadInput, Rejected
from tilescope.formats.case_files.names import misspelling_of
from tilescope.formats.records import Entry
from tilescope.model.declaration import Operator
from tilescope.model.registry import find_operator, operators

_ROWS_FOR_EACH_REPORT = 1000
_AROUND_A_COUNT = re.compile(r"^[x×*]|(?:[x×次个层]|times|calls)$", re.IGNORECASE)
_T = TypeVar("_T", int, float)


class NotOurs(Exception):
    """A sound row that is no case of Tilescope's. The message says why, and `meant` what it may be a typo for."""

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
        if not re.fullmatch(r"[\w -]+", name.strip(), re.ASCII):  # no operator is called that, so it is a typo
            raise
        raise NotOurs(str(error), misspelling_of(name.strip().lower(), operators())) from None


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


def launches_in(cell: object) -> tuple[int, str | None]:
    """A count, and a note if it is none. That rejects no row: only its rank and its savings depend on it."""
    try:
        return max(0, parse.integer(_AROUND_A_COUNT.sub("", str(cell).strip() or "1"))), None
    except BadInput:
        return 1, f"The count {words.quoted(cell)} is no whole number, so 1 was taken."


def measured(read: Callable[[object], _T], cell: object) -> _T | None:
    """None where nothing was measured, which a profiler also writes as 0."""
    try:
        return value if 0 < (value := read(cell)) < math.inf else None
    except BadInput:
        return None


def duration_in(cell: str) -> float | None:
    """Excel may save a decimal comma, and group the thousands. The last mark is the decimal one."""
    return measured(parse.real, re.sub(r"[\s'’]|[.,](?=.*[.,])", "", cell).replace(",", "."))
