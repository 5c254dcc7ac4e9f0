"""The host's compiler has no address spaces, so where a pointer into GM or UB loses its own is read from the text."""

import re
from collections import defaultdict
from collections.abc import Container, Iterator, Mapping

from tilescope.base.brackets import enclosed, split_arguments

_SPACES = {"__gm__": "__gm__", "GM_ADDR": "__gm__", "__ubuf__": "__ubuf__", "__local_mem__": "__ubuf__"}
_TYPE = r"(?:(?:const|volatile|typename|unsigned|__\w+__)\s+)*[\w:]+(?:\s+(?:const|volatile|__\w+__))*"
_POINTER = rf"(?:{_TYPE}\s*\*|GM_ADDR\b)"
_DECLARED = re.compile(rf"(?<=[;{{}}(,])\s*({_POINTER})\s*(?:const\s+|__restrict\w*\s+)*(\w+)\s*(?=[,)=;])")
_CAST = re.compile(rf"\(\s*({_POINTER})\s*\)\s*|\b\w+_cast\s*<\s*({_POINTER})\s*>\s*(?=\()")
_DEDUCED = re.compile(r"\bauto\s*\*?\s*(\w+)\s*=")
_ASSIGNED = re.compile(r"(?<![\w.>])(?:(?<=[;{})])\s*|[\w:]+\s*\*\s*|GM_ADDR\s+)(\w+)\s*=(?!=)")
_NAME = re.compile(r"(?:this->)?(\w+)\b(?!\s*(?:[.\[(<?]|-|[=!]=))")
_FUNCTION = re.compile(r"\b(?:inline|void)\s[^;(){}]*?\b(\w+)\s*\(")
Spaces = Mapping[str, str | None]  # of pointers by name: empty for a plain one, and None where that is not known


class AddressSpaces:
    def __init__(self, code: str) -> None:
        """`code` is all of the kernel's. A name that it declares in two ways counts for neither."""
        self._aliases = set(re.findall(r"(?:using|#\s*define)\s+(\w+)[^;\n]*__(?:gm|ubuf|local_mem)__", code))
        self._aliases |= set(re.findall(r"typedef[^;]*__(?:gm|ubuf|local_mem)__[^;]*?(\w+)\s*;", code))
        self._members = self._declared(code)
        self._parameters: defaultdict[tuple[str, int], set[str | None]] = defaultdict(set)
        self._variadic: set[str] = set()  # a call of such a name may give any pointer in any place
        for found in _FUNCTION.finditer(code):
            for position, parameter in enumerate(split_arguments(enclosed(code, found.end() - 1))):
                self._variadic.update([found[1]] if "..." in parameter else [])
                declared = _DECLARED.match(f"({parameter})", 1)
                self._parameters[found[1], position].add(self._of_type(declared[1]) if declared else None)

    def changes(self, function: str, callees: Container[str]) -> Iterator[tuple[int, str]]:
        """Each place in a function's text at which a pointer leaves its space, and a sentence on it.

        `callees` names the kernel's own functions that it calls. Any other call of such a name is of the vendor's.
        """
        spaces = {name: space for name, space in self._members.items() if space} | self._declared(function)
        for found in _DEDUCED.finditer(function):
            space = self._of_value(function[found.end() :], spaces)
            spaces[found[1]] = space if len(re.findall(rf"\bauto\W+{found[1]}\b", function)) == 1 else None
        for at, what, target, value in self._conversions(function, spaces, callees):
            if target is not None and (source := value if value == "__gm__" else self._of_value(value, spaces)):
                yield from [(at, f"{what} drops {source}.")] * (source != target)

    def _conversions(
        self, function: str, spaces: Spaces, callees: Container[str]
    ) -> Iterator[tuple[int, str, str | None, str]]:
        """Where a value becomes a pointer: the place, its description, the pointer's space and the value's text."""
        for found in _CAST.finditer(function):
            target, is_buffer = found[1] or found[2], re.search(r"SetGlobalBuffer\s*\(\s*$", function[: found.start()])
            value = "__gm__" if is_buffer else function[found.end() :]
            yield found.start(), f"The cast to {target}", self._of_type(target), value
        for found in _ASSIGNED.finditer(function):
            yield found.start(1), f"The assignment to {found[1]}", spaces.get(found[1]), function[found.end() :]
        for found in re.finditer(r"(?<![\w:<])(\w+)\s*(?:<[^;(){}]*>\s*)?\(", function):
            if found[1] in callees and found[1] not in self._variadic:
                for position, value in enumerate(split_arguments(enclosed(function, found.end() - 1))):
                    if len(taken := self._parameters.get((found[1], position), ())) == 1:
                        yield found.start(), f"Argument {position + 1} of {found[1]}", next(iter(taken)), value

    def _declared(self, code: str) -> dict[str, str | None]:
        spaces: dict[str, str | None] = {}
        for type_name, name in _DECLARED.findall(code):
            space = self._of_type(type_name)
            spaces[name] = space if spaces.get(name, space) == space else None
        for name in re.findall(r"\b(?!return|else)[\w>]+[\s&]+(\w+)\s*[,)=;]", re.sub(r"GM_ADDR\s+\w+", "", code)):
            spaces[name] = None
        return spaces

    def _of_type(self, type_name: str) -> str | None:
        words = re.findall(r"\w+", type_name)
        if space := next((_SPACES[word] for word in words if word in _SPACES), None):
            return space
        return None if "auto" in words or "__" in type_name or self._aliases.intersection(words) else ""

    def _of_value(self, value: str, spaces: Spaces) -> str | None:
        """By how it begins: with a cast, or with a pointer's name."""
        value = value.lstrip()
        if cast := _CAST.match(value):
            return self._of_type(cast[1] or cast[2])
        if value.startswith("("):
            inner = enclosed(value, 0)
            return None if re.match(r"\s*(?:[.\[?]|->)", value[len(inner) + 2 :]) else self._of_value(inner, spaces)
        return spaces.get(name[1]) if (name := _NAME.match(value)) else None
