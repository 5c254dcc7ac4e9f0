"""A kernel that is built for Python to launch, and Python's values as its arguments."""

import tempfile
from collections.abc import Callable, Mapping, Sequence
from numbers import Integral, Real
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from tilescope.base import limits, words
from tilescope.base.dtypes import is_float, numpy_dtype
from tilescope.base.errors import BadInput
from tilescope.cpp.build import text
from tilescope.cpp.opdef.tiling_struct import Described
from tilescope.cpp.programs.building import BuiltProgram, name_of
from tilescope.cpp.programs.calls import KernelParameter, dtype_of, parameters_of
from tilescope.cpp.programs.process import Surroundings
from tilescope.cpp.programs.running import layouts_of
from tilescope.cpp.programs.sources import ProgramSource
from tilescope.cpp.run.launch import BytesArgument

_T = TypeVar("_T")


class Bound(NamedTuple, Generic[_T]):
    blocks: int
    parameters: list[KernelParameter]  # a pointer that is given a struct stands as that struct
    values: list[BytesArgument | _T]


class OfferedKernel:
    def __init__(self, program: ProgramSource, entry: str | None) -> None:
        self.program, entry = program, _checked_entry(program, entry)
        self.name, built = name_of(entry), BuiltProgram(program, entry)
        with tempfile.TemporaryDirectory(prefix="tilescope-") as scratch, tempfile.TemporaryFile() as output:
            layouts = layouts_of(built, Surroundings((), Path(scratch), output, limits.PROGRAM_SECONDS))
        if layouts.offered is None:
            raise BadInput(f"{program.files[0].name} has no kernel {entry}. {_kernels_of(program)}")
        signature = program.kernels.get(self.name)
        self.library, self.site, self._structs = built.library, layouts.offered, layouts.structs
        self.parameters = parameters_of(layouts.sites[self.site], signature)
        written = signature.parameters if signature else [f"{one.ctype} {one.name}" for one in self.parameters]
        self.signature = f"{entry}({', '.join(written)})"

    def bind(self, given: Sequence[Any], tensor: Callable[[KernelParameter, Any], _T]) -> Bound[_T]:
        """`given` begins with the block count. `tensor` reads what a pointer is given, if that is no struct."""
        try:
            blocks, *arguments = given or [None]
            if not isinstance(blocks, Integral) or not 1 <= int(blocks) <= limits.BLOCKS:
                raise BadInput(
                    f"The block count comes first, from 1 to {limits.BLOCKS:,}, but that is {_kind(blocks)}."
                )
            if len(arguments) != len(self.parameters):
                raise BadInput(
                    f"{self.name} takes {words.count(len(self.parameters), 'argument')} after the block count, "
                    f"but is given {len(arguments)}."
                )
            pairs = [self._bound(*pair, tensor) for pair in zip(self.parameters, arguments, strict=True)]
        except BadInput as error:
            raise BadInput(f"{error} The kernel is {self.signature}.") from None
        return Bound(int(blocks), [parameter for parameter, _ in pairs], [value for _, value in pairs])

    def _bound(
        self, parameter: KernelParameter, value: Any, tensor: Callable[[KernelParameter, Any], _T]
    ) -> tuple[KernelParameter, BytesArgument | _T]:
        if not parameter.is_pointer:
            return parameter, BytesArgument(_packed(parameter.member, value, parameter.name))
        if value is None:
            return parameter, BytesArgument(bytes(8))
        if not isinstance(value, Mapping):
            return parameter, tensor(parameter, value)
        struct = parameter.member["inner"] or self._struct_with(parameter.name, list(value))
        member = {"kind": "V", "item_bytes": struct["n_bytes"], "shape": [], "inner": struct}
        content = _packed(member, value, parameter.name)
        return KernelParameter(parameter.name, False, member), BytesArgument(content, in_gm=True)

    def _struct_with(self, name: str, keys: Sequence[str]) -> Described:
        """A byte pointer does not say which struct it leads to, so that is the one which has these fields."""
        fields = {one["name"]: [member["name"] for member in _in_order(one)] for one in self._structs}
        fitting = [one for one in self._structs if set(keys) <= set(fields[one["name"]])]
        fitting = [one for one in fitting if len(fields[one["name"]]) == len(keys)] or fitting
        if fitting and all(one["members"] == fitting[0]["members"] for one in fitting):
            return fitting[0]
        has = "; ".join(f"{one['name']} has {words.listed(fields[one['name']])}" for one in fitting or self._structs)
        owners = "several structs" if fitting else "no struct"
        raise BadInput(
            f"{name} is given {words.listed(map(str, keys))}, the fields of {owners}"
            f" in the source{has and ': '}{has}. An array of bytes serves too."
        )


def require_dtype(parameter: KernelParameter, dtype: str) -> None:
    """A pointer to bytes takes any."""
    if parameter.dtype not in ("", "uint8", dtype):
        raise BadInput(f"{parameter.name} points to {parameter.dtype}, but is given {dtype}.")


def _checked_entry(program: ProgramSource, entry: str | None) -> str:
    """Where macros paste names together, only the compiler can tell."""
    file = program.files[0].name
    if entry is None and len(program.kernels) != 1:
        raise BadInput(f"Name the kernel of {file} to launch. {_kernels_of(program)}")
    entry = " ".join(str(entry or next(iter(program.kernels))).split())
    signature = program.kernels.get(name_of(entry))
    if signature is None and not any("##" in text.code_of(one) for one in program.includes.reached):
        raise BadInput(f"{file} has no kernel {words.quoted(entry)}. {_kernels_of(program)}")
    if signature and signature.template and "<" not in entry:
        raise BadInput(f"{entry} is a template. Give its arguments too: {entry}<{signature.template}>.")
    return entry


def _kernels_of(program: ProgramSource) -> str:
    return f"It has {words.listed(program.kernels)}." if program.kernels else "No function there is __global__."


def _in_order(struct: Described) -> list[Described]:
    return sorted(struct["members"], key=lambda member: member["offset"])


def _kind(value: object) -> str:
    return repr(value) if value is None or isinstance(value, Real) else f"of type {type(value).__name__}"


def _packed(member: Described, value: Any, name: str) -> bytes:
    """A list that is cut short leaves the rest zero."""
    if member["shape"]:
        (length, *inner), size = member["shape"], member["item_bytes"] * int(np.prod(member["shape"]))
        if not isinstance(value, list | tuple | np.ndarray) or len(value) > length:
            raise BadInput(f"{name} is a list of up to {length:,}.")
        items = (_packed({**member, "shape": inner}, item, f"{name}[{at}]") for at, item in enumerate(value))
        return b"".join(items).ljust(size, b"\0")
    if isinstance(value, bytes) and len(value) == member["item_bytes"]:
        return value
    if member["inner"]:
        return _packed_struct(member["inner"], value, name)
    if not (dtype := dtype_of(member)):
        raise BadInput(f"{name} is neither a number nor a struct, so give its {member['item_bytes']} bytes.")
    return _packed_number(dtype, value, name)


def _packed_struct(struct: Described, value: Any, name: str) -> bytes:
    members = {member["name"]: member for member in _in_order(struct)}
    has = f"{struct['name']} has {words.listed(members)}."
    if not isinstance(value, Mapping):
        raise BadInput(f"{name} is a struct, so give a dict of its fields. {has}")
    if unknown := [key for key in value if key not in members]:
        raise BadInput(f"{name} has no field {words.quoted(unknown[0])}. {has}")
    if missing := [key for key in members if key not in value]:
        raise BadInput(f"{name} needs {words.listed(missing)} too. {has}")
    data = bytearray(struct["n_bytes"])
    for key, member in members.items():
        content = _packed(member, value[key], f"{name}.{key}")
        data[member["offset"] : member["offset"] + len(content)] = content
    return bytes(data)


def _packed_number(dtype: str, value: Any, name: str) -> bytes:
    ctype = numpy_dtype(dtype)
    number = value.item() if getattr(value, "shape", None) == () else value
    if not isinstance(number, Real if is_float(ctype) else Integral):
        raise BadInput(f"{name} is {dtype}, but what it is given is {_kind(number)}.")
    if ctype.kind in "iu" and not np.iinfo(ctype).min <= int(number) <= np.iinfo(ctype).max:  # type: ignore[call-overload]
        raise BadInput(f"{name} is {dtype}, which {number:,} does not fit.")
    return np.array(number, ctype).tobytes()
