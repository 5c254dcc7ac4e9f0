"""What the readers share: a row that cannot be used becomes an entry that says why."""

import difflib
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from tilescope.base import words
from tilescope.base.errors import BadInput, Rejected
from tilescope.formats.records import Entry
from tilescope.model.declaration import Operator
from tilescope.model.registry import find_operator, operators

CASE_KEYS = ("op", "dtype", "inputs", "attrs", "cores", "ub_bytes", "soc")


class NotOurs(Exception):
    """A sound row that is no case of Tilescope's. The message says why."""


def entry_of(read: Callable[[], Entry], row_id: Any, op: Any, place: str) -> Entry:
    """What `read` gives, or the reason why it gives nothing. `place` is such as "Line 7"."""
    try:
        return read()
    except NotOurs as reason:
        return Entry(row_id, {"op": op} if op else None, skipped=str(reason))
    except Rejected as error:
        return Entry(row_id, {"op": op} if op else None, rejected=f"{place}: {error}")


def own_operator(name: str) -> Operator:
    if not name.strip():
        raise BadInput("The row names no operator.", "op")
    try:
        return find_operator(name)
    except BadInput as error:
        if not re.fullmatch(r"[\w -]+", name.strip(), re.ASCII):  # no operator is called that, so it is a slip
            raise
        raise NotOurs(str(error)) from None


def asides(names: Iterable[str]) -> list[str]:
    """The columns or keys, such as a remark, that can be ignored. One that may be a misspelled parameter cannot."""
    declared = [item.name.lower() for op in operators().values() for item in op.inputs]
    declared += [attr.name.lower() for op in operators().values() for attr in op.attrs]
    known = {*CASE_KEYS, "edit", "operator", "chip", "ub", *declared}
    return [name for name in names if not difflib.get_close_matches(name[:60], known, n=1, cutoff=0.7)]


def ignoring(names: Sequence[str]) -> str | None:
    return f"Ignored: {words.listed(map(words.quoted, names))}." if names else None


def on_platform(given: Mapping[str, Any], platform: Mapping[str, Any]) -> dict[str, Any]:
    """A case or a link's parameters, with what they lack of the platform. A chip stands for its cores and UB."""
    has = {str(name).lower() for name, value in given.items() if value is not None}
    if "soc" in has or {"cores", "ub_bytes"} <= has:
        return dict(given)
    return {**given, **{name: value for name, value in platform.items() if name not in has}}
