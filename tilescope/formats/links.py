"""A case and its edits as the parameters of a link. A plain CSV's columns are the same."""

from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from tilescope.base import parse, words
from tilescope.base.errors import BadInput
from tilescope.host.edits import split_assignments
from tilescope.model.case import Case
from tilescope.model.declaration import Operator
from tilescope.model.registry import find_operator

PLATFORM = ("soc", "cores", "ub_bytes")
_SYNONYMS = {"ub": "ub_bytes", "chip": "soc", "operator": "op"}


def usual_name(parameter: str) -> str:
    name = parameter.strip().lower()
    return _SYNONYMS.get(name, name)


def parameter_names(operator: Operator) -> list[str]:
    return ["op", "dtype", *(item.name for item in operator.inputs), *(attr.name for attr in operator.attrs), *PLATFORM]


def to_params(case: Case, edit: Mapping[str, Any] | None = None) -> list[tuple[str, str]]:
    values = {"op": case.op, "dtype": case.dtype, **case.inputs, **case.attrs}
    values |= {"cores": case.cores, "ub_bytes": case.ub_bytes} | ({"soc": case.soc} if case.soc else {})
    edits = [("edit", f"{name}:{parse.as_text(value)}") for name, value in (edit or {}).items()]
    return [(name, parse.as_text(value)) for name, value in values.items()] + edits


def to_query(params: Iterable[tuple[str, str]]) -> str:
    return urlencode(list(params), safe=",:")


def link(case: Case | Mapping[str, Any], edit: Mapping[str, Any] | None = None) -> str:
    """The address, from the server's root, that opens a case in Explore."""
    return "/?" + to_query(to_params(Case.from_dict(case), edit))


def from_params(params: Iterable[tuple[str, str]]) -> tuple[Case, dict[str, str]]:
    """The case and edit that parameters describe. One that is unknown or unreadable raises BadInput."""
    values: dict[str, str] = {}
    edits = []
    for given, value in params:
        name = usual_name(given)
        if name == "edit":
            edits.append(value)
        elif values.setdefault(name, value) != value:
            raise BadInput(f"{words.quoted(name)} is given twice, with different values.", name)
    if "op" not in values:
        raise BadInput("No operator is named: add op.", "op")
    operator = find_operator(values["op"])
    top = {name: values.pop(name) for name in ("op", "dtype", *PLATFORM) if name in values}
    inputs = {item.name: values.pop(item.name.lower()) for item in operator.inputs if item.name.lower() in values}
    attrs = {attr.name: values.pop(attr.name.lower()) for attr in operator.attrs if attr.name.lower() in values}
    if values:
        takes = words.listed(parameter_names(operator))
        raise BadInput(f"{operator.label} has no parameter {words.quoted(next(iter(values)))}. It takes {takes}.")
    return Case.from_dict({**top, "inputs": inputs, "attrs": attrs}), split_assignments(edits)


def from_link(address: str) -> tuple[Case, dict[str, str]]:
    """The case and edit of a whole address, or of its query alone."""
    query = urlsplit("?" + address.strip().split("?", 1)[-1]).query
    return from_params(parse_qsl(query, keep_blank_values=True))
