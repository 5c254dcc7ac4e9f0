"""What the readers share: a row that cannot be used becomes an entry that says why."""

from collections.abc import Callable, Mapping
from typing import Any

from tilescope.declaration import Operator
from tilescope.errors import BadInput, Rejected
from tilescope.records import Entry
from tilescope.registry import find_operator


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
        raise NotOurs(str(error)) from None


def on_platform(given: Mapping[str, Any], platform: Mapping[str, Any]) -> dict[str, Any]:
    """A case or a link's parameters, with what they lack of the platform. A chip stands for its cores and UB."""
    has = {str(name).lower() for name, value in given.items() if value is not None}
    if "soc" in has or {"cores", "ub_bytes"} <= has:
        return dict(given)
    return {**given, **{name: value for name, value in platform.items() if name not in has}}
