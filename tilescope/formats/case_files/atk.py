"""One test of an ATK JSON file: an aclnn call and its arguments."""

from collections.abc import Mapping
from typing import Any

from tilescope.base import parse
from tilescope.base.errors import BadInput
from tilescope.formats.case_files import aclnn
from tilescope.formats.case_files.launches import Described
from tilescope.formats.case_files.rows import on_platform
from tilescope.formats.records import Entry


def entry(test: Mapping[str, Any], platform: Mapping[str, Any]) -> Entry:
    aclnn.operator_called(call := str(test["aclnn_name"] or ""))
    if not isinstance(arguments := test.get("inputs"), list):
        raise BadInput("An ATK test lists its arguments under inputs.")
    tensors, attrs, scalar_dtypes = [], {}, []
    for argument in arguments:
        members = argument if isinstance(argument, list) else [argument]  # a list stands for a tuple
        if not all(isinstance(member, dict) for member in members):
            raise BadInput("Each argument under inputs is an object, or a list of objects.")
        if members and members[0].get("type") == "tensor":
            tensors += members
        elif members:
            values = [member.get("range_values") for member in members]
            attrs[str(members[0].get("name"))] = values if members is argument else _constant(values[0])
            scalar_dtypes.append(str(members[0].get("dtype")))
    layout = str(attrs.get("format"))
    shaped = [Described(_shape(tensor), str(tensor.get("dtype") or ""), layout) for tensor in tensors]
    case, note = aclnn.call_case(call, shaped, attrs, scalar_dtypes)
    return Entry(test.get("id"), on_platform(case, platform), note=note)


def _constant(value: Any) -> Any:
    """A range whose ends are equal is a constant."""
    return value[0] if isinstance(value, list) and value and value.count(value[0]) == len(value) else value


def _shape(tensor: Mapping[str, Any]) -> tuple[int, ...]:
    if tensor.get("shape") is None:
        raise BadInput("A tensor has no shape.")
    return parse.shape(tensor["shape"])
