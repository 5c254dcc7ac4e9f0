"""A C++ tiling struct as flat, named fields: `rows`, `shape`, `inner.length`, `parts[1].length`."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from tilescope.base.arithmetic import Shape
from tilescope.base.lazy import lazy
from tilescope.model.declaration import Field

Described = Mapping[str, Any]  # a struct, as driver/layouts.cpp describes it
_WIDEST_PADDING = 7


class Placed(NamedTuple):
    name: str
    offset: int
    dtype: np.dtype[Any]
    shape: Shape

    @property
    def end(self) -> int:
        return self.offset + self.dtype.itemsize * int(np.prod(self.shape))

    def view(self, data: bytes | bytearray) -> Any:
        return np.ndarray(self.shape, self.dtype, data, self.offset)


class StructLayout:
    def __init__(self, structs: Sequence[tuple[int, Described]], n_bytes: int) -> None:
        """`structs` are those that the tiling stored, each with its offset."""
        self.n_bytes = n_bytes
        found = [
            item
            for offset, struct in structs
            for item in _flattened(struct, offset, f"at{offset}." if offset else "")
            if item.end <= n_bytes
        ]
        self.placed = list(_with_gaps_named(sorted(found, key=lambda item: item.offset), n_bytes))

    @lazy
    def fields(self) -> list[Field]:
        fields = [Field(item.name, "", item.dtype.name, item.shape, offset=item.offset) for item in self.placed]
        end = max((item.end for item in self.placed), default=0)
        rest = Field("padding", "", "uint8", (self.n_bytes - end,), shown=False, offset=end)
        return [*fields, rest] if end < self.n_bytes else fields

    def read(self, data: bytes) -> dict[str, Any]:
        return {item.name: item.view(data).tolist() for item in self.placed}

    def written(self, data: bytes, values: Mapping[str, Any]) -> bytes:
        """The data with these values in their fields. A list that is cut short leaves the rest of its row zero."""
        changed = bytearray(data)
        for item in self.placed:
            if item.name in values and values[item.name] != item.view(data).tolist():
                item.view(changed)[...] = 0
                _write(item.view(changed), values[item.name])
        return bytes(changed)


class FieldsByKey(Mapping[int, Sequence[Field]]):
    """Which struct a key has shows only when the tiling sets that key. Until then a struct stands under -1, -2..."""

    def __init__(self, structs: Sequence[Described]) -> None:
        self._known = {
            -1 - n: StructLayout([(0, struct)], struct["n_bytes"]).fields for n, struct in enumerate(structs)
        }
        self._only = self._known[-1] if len(structs) == 1 else None

    def learn(self, key: int, fields: list[Field]) -> None:
        if self._known.get(key) is not fields:
            self._known = self._known | {key: fields}  # a new dict, since another thread may be reading the old

    def __getitem__(self, key: int) -> Sequence[Field]:
        return self._known[key] if self._only is None else self._known.get(key, self._only)

    def __iter__(self) -> Iterator[int]:
        return iter(self._known)

    def __len__(self) -> int:
        return len(self._known)


def short_name(struct: Described) -> str:
    return str(struct["name"]).rpartition("::")[2]


def kernel_structs(structs: Sequence[Described]) -> str:
    """C++ for structs that macros declare on the host. The vendor's build writes these for the kernel too."""
    lines = []
    for struct in structs:
        lines.append(f"struct alignas(8) {short_name(struct)} {{")
        for member in sorted(struct["members"], key=lambda member: member["offset"]):
            lengths = "".join(f"[{length}]" for length in member["shape"])
            lines.append(f"    {_cpp_type(member)} {member['name']}{lengths};")
        lines.append("};")
    return "\n".join(lines)


def _cpp_type(member: Described) -> str:
    bits = 8 * member["item_bytes"]
    if member["inner"]:
        return short_name(member["inner"])
    names = {"b": "bool", "f": "float" if bits == 32 else "double", "i": f"int{bits}_t"}
    return names.get(member["kind"], f"uint{bits}_t")


def _flattened(struct: Described, start: int, prefix: str) -> Iterator[Placed]:
    for member in struct["members"]:
        name, offset, size = prefix + member["name"], start + member["offset"], member["item_bytes"]
        if member["inner"]:
            for n, index in enumerate(product(*map(range, member["shape"]))):
                subscripts = "".join(f"[{position}]" for position in index)
                yield from _flattened(member["inner"], offset + n * size, f"{name}{subscripts}.")
        elif member["kind"] in "biuf" and size <= 8:
            yield Placed(name, offset, np.dtype(f"<{member['kind']}{size}"), tuple(member["shape"]))


def _with_gaps_named(placed: Sequence[Placed], n_bytes: int) -> Iterator[Placed]:
    """Bytes that no known member explains are shown as words. Of a union's members, only the first is kept."""
    end = 0
    for item in (*placed, None):
        start = n_bytes if item is None else item.offset
        if start - end > (_WIDEST_PADDING if placed else 3):
            yield Placed(f"words_at_{end}", end, np.dtype("<u4"), ((start - end) // 4,))
        if item is not None and start >= end:
            yield item
            end = item.end


def _write(place: Any, value: Any) -> None:
    if place.ndim:
        for index, item in enumerate(value):
            _write(place[index, ...], item)
    else:
        place[...] = value
