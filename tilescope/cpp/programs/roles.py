"""Reads a launch as an operator's: which buffers are inputs and outputs, and which bytes are tiling data."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from tilescope.base.arithmetic import Array, round_up
from tilescope.base.dtypes import ITEMSIZE, numpy_dtype
from tilescope.base.lazy import lazy
from tilescope.cpp.opdef.tiling_struct import Described, StructLayout
from tilescope.cpp.programs.calls import KernelCall, Launched, is_only_padding
from tilescope.model.tensors import WORKSPACE
from tilescope.schedule.intervals import intersection


class Roles:
    """Buffers go by their indices in the call."""

    def __init__(self, launched: Launched) -> None:
        self.launched, call = launched, launched.call
        self.structs = {at: struct for at in range(len(call.buffers)) if (struct := self._struct_in(at))}
        tensors = [at for at, buffer in enumerate(call.buffers) if at not in self.structs and not buffer.instead]
        is_scratch = call.workspace in tensors and call.workspace not in launched.wanted
        self.workspace = call.workspace if is_scratch and call.buffers[call.workspace or 0].is_blank else None
        self.names = dict(zip(tensors, self._distinct_names(tensors), strict=True))
        tensors = [at for at in tensors if at != self.workspace]
        written = [at for at in tensors if launched.ran.states[at].data is not None or call.buffers[at].is_blank]
        self.outputs = sorted(written, key=lambda at: (at not in launched.wanted, not launched.ran.extent(at, True)))
        self.inputs = [
            at
            for at in tensors
            if at not in written or (launched.ran.extent(at, False) and not call.buffers[at].is_blank)
        ]

    def _distinct_names(self, tensors: list[int]) -> Iterator[str]:
        taken = {WORKSPACE}
        for at in tensors:
            name = re.sub(r"^[^A-Za-z]+", "", self.launched.call.buffers[at].name) or "tensor"
            while name.lower() in taken and at != self.workspace:
                name += "_"
            taken.add(name.lower())
            yield WORKSPACE if at == self.workspace else name

    def size(self, at: int) -> int:
        return self.launched.call.buffers[at].n_bytes // ITEMSIZE[self.launched.dtypes[at]]

    def contents(self, at: int) -> Array:
        return np.asarray(self.launched.call.buffers[at].data).view(numpy_dtype(self.launched.dtypes[at]))

    def must_be_filled(self, at: int) -> bool:
        """It holds nothing at the launch, and the host copies all of it back."""
        buffer, wanted = self.launched.call.buffers[at], self.launched.wanted.get(at)
        if wanted is None or not buffer.is_blank or int(np.diff(wanted).sum()) < buffer.n_bytes:
            return False
        return not is_only_padding(intersection(self.launched.ran.unset(at), wanted), wanted)

    def _struct_in(self, at: int) -> Described | None:
        """A small buffer that is only read, and that is declared as a struct or has just the size of one."""
        launched, call = self.launched, self.launched.call
        buffer, read = call.buffers[at], launched.ran.extent(at, writes=False)
        if buffer.data is None or len(buffer.unset) or launched.ran.states[at].data is not None or buffer.shape:
            return None
        if read.start < 0 or read.stop > buffer.n_bytes:
            return None
        declared = [one.member["inner"] for one in call.parameters if one.name == buffer.name and one.member["inner"]]
        is_untyped = not (buffer.dtype or launched.ran.states[at].dtype) or "tiling" in buffer.name.lower()
        fitting = [one for one in declared or (call.structs if is_untyped else ()) if one["n_bytes"] == buffer.n_bytes]
        fitting = [one for one in fitting if "tiling" in one["name"].lower()] or fitting
        return fitting[0] if len(fitting) == 1 else None

    @lazy
    def tiling(self) -> "PackedArguments":
        return PackedArguments(self.launched.call, self.structs)


class PackedArguments:
    """A call's scalars and structs, one after the other, as if they were one struct."""

    def __init__(self, call: KernelCall, structs: Mapping[int, Described]) -> None:
        self._call, self._structs = call, structs
        self._by_value = [
            at for at, one in enumerate(call.parameters) if not one.is_pointer and not call.values[at].pointers
        ]
        members = [{**call.parameters[at].member, "name": call.parameters[at].name} for at in self._by_value]
        for at, struct in structs.items():
            sizes = {"item_bytes": struct["n_bytes"], "shape": []}
            members.append({"name": call.buffers[at].name, "kind": "V", "inner": struct, **sizes})
        contents = [call.values[at].content for at in self._by_value]
        contents += [np.asarray(call.buffers[at].data).tobytes() for at in structs]
        padded = [content.ljust(round_up(len(content), 8), b"\0") for content in contents]
        starts = np.cumsum([0, *map(len, padded)]).tolist()
        self._data = b"".join(padded)
        self._slices = [slice(start, start + len(one)) for start, one in zip(starts, contents, strict=False)]
        placed = [member | {"offset": start} for member, start in zip(members, starts, strict=False)]
        self.layout = StructLayout([(0, {"members": _hoisted(placed)})], len(self._data))
        self.values = self.layout.read(self._data)

    def call_with(self, values: Mapping[str, Any]) -> KernelCall:
        data = self.layout.written(self._data, values)
        if data == self._data:
            return self._call
        parts = [data[one] for one in self._slices]
        arguments, buffers = list(self._call.values), list(self._call.buffers)
        for at, content in zip(self._by_value, parts, strict=False):
            arguments[at] = arguments[at]._replace(content=content)
        for at, content in zip(self._structs, parts[len(self._by_value) :], strict=True):
            buffers[at] = buffers[at]._replace(data=_bytes_of(content))
        return replace(self._call, values=arguments, buffers=buffers)


def _bytes_of(content: bytes) -> Array:
    return np.frombuffer(content, np.uint8)


def _hoisted(members: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The fields of the only struct go by their own names, as an operator's do."""
    structs = [member for member in members if member["inner"]]
    if len(structs) != 1:
        return members
    inner = [field | {"offset": field["offset"] + structs[0]["offset"]} for field in structs[0]["inner"]["members"]]
    others = [member for member in members if not member["inner"]]
    return members if {one["name"] for one in inner} & {one["name"] for one in others} else [*others, *inner]
