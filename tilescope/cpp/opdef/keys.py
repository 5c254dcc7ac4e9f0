"""Decodes a template key into the arguments of the kernel's template. driver/keys.cpp packs them."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from tilescope.base import words
from tilescope.base.families import CUBE_ONLY, MIXED, VECTOR_ONLY, Mix
from tilescope.cpp.opdef.codes import DTYPE_OF_CODE

NO_KEY = 2**64 - 1  # what packing gives for a value that is not declared
_OF_A_TENSOR = 1000  # ASCENDC_TPL_INPUT(0): from here up, a listed value means whatever dtype a tensor has
_MIX_OF_CODE = {1: CUBE_ONLY, 5: CUBE_ONLY, 6: Mix(1, 1), 7: MIXED}  # as in template_constants.h


class KeyParameter(NamedTuple):
    name: str
    kind: str  # type, code, cores or uint
    bits: int
    values: list[int]

    def allows(self, value: int) -> bool:
        if self.kind != "uint" and all(listed >= _OF_A_TENSOR for listed in self.values):
            return True
        return value in self.values

    def shown(self, value: int) -> str:
        return f"{self.name} = {DTYPE_OF_CODE.get(value, value) if self.kind == 'type' else value}"


class UndeclaredKey(Exception):
    """The message says why no kernel is built for the key."""


class Keys:
    def __init__(self, described: Mapping[str, Any]) -> None:
        self.declared = [KeyParameter(**item) for item in described["declared"]]
        self._selected = [[KeyParameter(**item) for item in choice] for choice in described["selected"]]

    def decode(self, key: int) -> list[tuple[KeyParameter, int]]:
        """Each declared parameter with its value. Raises UndeclaredKey."""
        decoded, left = [], key
        for item in self.declared:
            left, stored = divmod(left, 2**item.bits)
            if item.kind == "uint" and stored >= len(item.values):
                has = words.count(len(item.values), "value")
                raise UndeclaredKey(f"it asks for value number {stored} of {item.name}, which declares only {has}")
            decoded.append((item, item.values[stored] if item.kind == "uint" else stored))
        if left and self.declared:
            bits = words.count(sum(item.bits for item in self.declared), "bit")
            raise UndeclaredKey(f"ASCENDC_TPL_ARGS_DECL declares keys of only {bits}")
        values = {item.name: value for item, value in decoded}
        if self._selected and not any(_selects(choice, values) for choice in self._selected):
            shown = words.listed(item.shown(value) for item, value in decoded)
            raise UndeclaredKey(f"it means {shown}, which no ASCENDC_TPL_ARGS_SEL lists")
        return decoded

    def mix(self, key: int) -> Mix | None:
        """The cores of a block, if the key or its ASCENDC_TPL_ARGS_SEL names a kernel type."""
        decoded = self.decode(key)
        values = {item.name: value for item, value in decoded}
        choice = next((choice for choice in self._selected if _selects(choice, values)), [])
        types = [value for item, value in decoded if item.kind == "cores"]
        types += [value for item in choice if item.kind == "cores" for value in item.values]
        return _MIX_OF_CODE.get(types[0], VECTOR_ONLY) if types else None

    def meaning(self, key: int) -> str:
        try:
            return ", ".join(item.shown(value) for item, value in self.decode(key))
        except UndeclaredKey:
            return "no kernel"


def _selects(choice: list[KeyParameter], values: Mapping[str, int]) -> bool:
    return all(item.allows(values[item.name]) for item in choice if item.name in values)
