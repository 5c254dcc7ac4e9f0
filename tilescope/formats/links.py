"""A case and its edits as the parameters of a link. A plain CSV's columns are the same."""

from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from tilescope.base import parse, words
from tilescope.base.errors import BadInput
from tilescope.host.edits import split_assignments
from tilescope.model.case import Case
from tilescope.model.declaration import RESERVED, Operator
from tilescope.model.registry import find_operator

PLATFORM = ("soc", "cores", "ub_bytes")
_PARTS = ("inputs", "attrs", "outputs", "dtypes", "values", "constants", "initial", "assumed")
# As in dtype:index=int64.
_PREFIXES = {"dtypes": "dtype", "values": "values", "constants": "set", "initial": "initial", "assumed": "assumed"}
_SET = "set:"
_SYNONYMS = {"ub": "ub_bytes", "chip": "soc", "operator": "op"}


def usual_name(parameter: str) -> str:
    name = parameter.strip().lower()
    if name.startswith(_SET):  # C++ tells M from m
        return _SET + parameter.strip()[len(_SET) :]
    return _SYNONYMS.get(name, name)


def parameter_of(name: str, part: str = "") -> str:
    """The parameter of a tensor or an attribute, or of a tensor's `dtype` or `values`."""
    return f"{part}:{name}" if part else f"{name}_" if name.lower() in RESERVED else name


def parameter_in(part: str, name: str) -> str:
    """The parameter that fills this part of a case for a tensor or an attribute."""
    return parameter_of(name, _PREFIXES.get(part, ""))


def _parameters(operator: Operator) -> dict[str, tuple[str, str]]:
    """For each of an operator's own parameters, the part of a case that it fills, and under which name."""
    inputs = [item.name for item in operator.inputs]
    parts = {
        "inputs": inputs,
        "attrs": [attr.name for attr in operator.attrs],
        "outputs": [item.name for item in operator.results if item.name not in inputs],
        "dtypes": [*inputs, *(item.name for item in operator.results)],
        "values": inputs,
        "constants": list(operator.constants),
        "initial": [item.name for item in operator.results],
    }
    parts["assumed"] = [*inputs, *parts["attrs"], *parts["outputs"]]
    return {parameter_in(part, name): (part, name) for part in parts for name in parts[part]}


def parameter_names(operator: Operator) -> list[str]:
    return ["op", "dtype", *_parameters(operator), "matmul_plan", *PLATFORM]


def _usual_parameters(operator: Operator) -> list[str]:
    """Without those that are legal but add nothing, such as the shape of an output that is inferred."""
    named: list[Any] = [*operator.inputs, *operator.attrs, *(item for item in operator.outputs if item.shape is None)]
    own = [parameter_of(item.name) for item in named]
    own += [parameter_of(name, "dtype") for name, choices in operator.own_dtypes.items() if len(choices) > 1]
    own += [parameter_of(item.name, "values") for item in operator.inputs if item.on_host]
    return ["op", "dtype", *own, *PLATFORM]


def to_params(case: Case, edit: Mapping[str, Any] | None = None) -> list[tuple[str, str]]:
    values: dict[str, Any] = {"op": case.op, "dtype": case.dtype}
    for part in _PARTS:
        stated = case.stated_inputs if part == "inputs" else getattr(case, part)
        stated = dict.fromkeys(stated, True) if part == "assumed" else stated
        values |= {parameter_in(part, name): value for name, value in stated.items()}
    values |= {"cores": case.cores, "ub_bytes": case.ub_bytes} | ({"soc": case.soc} if case.soc else {})
    values |= {"matmul_plan": case.matmul_plan} if case.matmul_plan else {}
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
    top = {name: values.pop(name) for name in ("op", "dtype", "matmul_plan", *PLATFORM) if name in values}
    known = {parameter.lower(): place for parameter, place in _parameters(operator).items()}
    parts: dict[str, dict[str, str]] = {part: {} for part in _PARTS}
    for parameter, value in values.items():
        if parameter.startswith(_SET):
            parts["constants"][parameter.removeprefix(_SET)] = value
            continue
        if parameter not in known:
            takes = words.listed(_usual_parameters(operator))
            raise BadInput(f"{operator.label} has no parameter {words.quoted(parameter)}. It takes {takes}.")
        part, name = known[parameter]
        parts[part][name] = value
    return Case.from_dict({**top, **parts}), split_assignments(edits)


def from_link(address: str) -> tuple[Case, dict[str, str]]:
    """The case and edit of a whole address, or of its query alone."""
    query = urlsplit("?" + address.strip().split("?", 1)[-1]).query
    return from_params(parse_qsl(query, keep_blank_values=True))
