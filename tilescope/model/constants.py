"""The named integer constants of an operator's C++, to which a case may give other values.

    for constant in case.operator.constants.settable:     # Constant: name, value, source, definitions
        changed = case.replace(constants={**case.constants, constant.name: 2 * case.constant(constant.name)})

Each new set of values costs a build, when its case is made.
"""

import difflib
import re
from collections.abc import Iterable, Mapping
from enum import Enum, auto
from typing import NamedTuple

from tilescope.base import parse, words
from tilescope.base.errors import BadInput


class Role(Enum):
    """Beside the named constants, a suggestion may change a few things that have no name, such as `SetBlockDim_11`."""

    NAMED = auto()
    BLOCKS = auto()  # a literal count of them
    BUFFERS = auto()  # every literal 1 with which InitBuffer gives a queue a single one
    BARRIER = auto()  # on all pipes: 1 keeps it, and 0 takes it out


class Definition(NamedTuple):
    """One place that defines a constant."""

    file: str  # from the operator's folder
    line: int
    value: int
    holds: range  # what its type can
    text: str  # of the whole line
    start: int  # of the value in that text
    stop: int
    role: Role = Role.NAMED

    @property
    def source(self) -> str:
        return f"{self.file}:{self.line}"

    def literal(self, value: int) -> str:
        """With the suffix of the old one, so that a macro keeps its type, and with its line breaks."""
        old = self.text[self.start : self.stop]
        if self.role is Role.BARRIER:
            return old * value
        number = f"{value}{max(re.findall(r'(?<=[0-9A-Fa-f])[uUlL]+', old), key=len, default='')}"
        return (f"({number})" if value < 0 else number) + "\n" * old.count("\n")

    def with_value(self, value: int) -> str:
        """The line as the user would change it."""
        return self.text[: self.start] + self.literal(value) + self.text[self.stop :]


class Constant(NamedTuple):
    name: str
    definitions: tuple[Definition, ...]  # host and kernel may each have one

    @property
    def value(self) -> int:
        return self.definitions[0].value

    @property
    def source(self) -> str:
        return words.listed(one.source for one in self.definitions)

    @property
    def role(self) -> Role:
        return self.definitions[0].role

    @property
    def is_settable(self) -> bool:
        return all(one.value == self.value for one in self.definitions)

    def holds(self, value: int) -> bool:
        return all(value in one.holds for one in self.definitions)


class Constants(dict[str, Constant]):
    """By name, in the order of the source."""

    def __init__(self, constants: Iterable[Constant] = ()) -> None:
        super().__init__((constant.name, constant) for constant in constants)

    @property
    def settable(self) -> list[Constant]:
        return [constant for constant in self.values() if constant.is_settable and constant.role is Role.NAMED]

    def diff(self, before: Mapping[str, int], after: Mapping[str, int]) -> str:
        """The lines that differ, as a unified diff with no context."""
        lines: dict[tuple[str, int], list[tuple[Definition, str]]] = {}
        for name, constant in self.items():
            for one in constant.definitions if before.get(name) != after.get(name) else ():
                lines.setdefault((one.file, one.line), []).append((one, name))
        told, last, removed = [], None, 0
        for (file, line), changes in sorted(lines.items()):
            old = new = changes[0][0].text
            for one, name in sorted(changes, key=lambda change: -change[0].start):
                old = one._replace(text=old).with_value(before[name]) if name in before else old
                new = one._replace(text=new).with_value(after.get(name, one.value))
            if file != last:
                told += [f"--- {file}", f"+++ {file}"]
                last, removed = file, 0
            if new.partition("//")[0].strip() == ";":
                removed += 1
                told += [f"@@ -{line} +{line - removed},0 @@", f"-{old}"]
            else:
                told += [f"@@ -{line} +{line - removed} @@", f"-{old}", f"+{new}"]
        return "\n".join(told)

    def read(self, given: object, owner: str) -> dict[str, int]:
        """Those of the given values that differ from the source's. Only integers ever reach a build."""
        if not isinstance(given, Mapping):
            raise BadInput('The constants of a case map names to whole numbers, like {"TILE_NUM": 16}.', "constants")
        values = {}
        for name, typed in given.items():
            constant = self.named(name, owner)
            field = f"set:{constant.name}"
            try:
                value = parse.integer(typed)
            except BadInput as error:
                raise BadInput(f"{constant.name}: {error}", field) from None
            if not constant.holds(value):
                raise BadInput(f"{constant.name}: {value:,} does not fit its type at {constant.source}.", field)
            values[constant.name] = value
        return {
            name: values[name] for name, constant in self.items() if values.get(name, constant.value) != constant.value
        }

    def named(self, given: object, owner: str) -> Constant:
        """One that can be set."""
        constant = self._find(str(given).strip(), owner)
        if not constant.is_settable:
            places = words.listed(f"{one.value:,} at {one.source}" for one in constant.definitions)
            raise BadInput(f"{constant.name} cannot be set, since its values differ: it is {places}.", "constants")
        return constant

    def _find(self, name: str, owner: str) -> Constant:
        alike = [self[name]] if name in self else [one for one in self.values() if one.name.lower() == name.lower()]
        if len(alike) == 1:
            return alike[0]
        close = difflib.get_close_matches(name[:60], self, n=2)
        named = [constant.name for constant in self.values() if constant.role is Role.NAMED]
        advice = f"Did you mean {words.listed(close, 'or')}? " if close else named and f"It has {words.listed(named)}. "
        raise BadInput(
            f"{owner} has no constant {words.quoted(name)}. {advice or ''}"
            "One is a constexpr, a const or a #define of C++ whose value is a whole number, or arithmetic on such.",
            "constants",
        )
