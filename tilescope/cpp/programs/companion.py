"""The few lines of Python that may lie beside a program or a bare kernel: add.tilescope.py for add.asc."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from tilescope.cpp.companion import Companion, of_form

_STRINGS = of_form("a list of strings", lambda value: isinstance(value, list | tuple) and _are_text(value))
_FUNCTION = of_form("a function", callable)
_TENSORS = of_form(
    "a list of names, or a dict of their dtypes",
    lambda value: isinstance(value, list | tuple | dict) and _are_text(value),
)
_ENTRY = of_form(
    "a kernel's name, or a dict of them by dtype",
    lambda value: isinstance(value, str) or (isinstance(value, dict) and _are_text(value.values())),
)
_ATTRS = of_form(
    "a dict of numbers",
    lambda value: isinstance(value, dict) and all(isinstance(one, int | float) for one in value.values()),
)


def _are_text(items: Any) -> bool:
    return all(isinstance(item, str) for item in items)


@dataclass(frozen=True)
class ProgramCompanion(Companion):
    sources: Sequence[str] = field(default=(), metadata=_STRINGS)  # to build with this one
    arguments: Sequence[str] = field(default=(), metadata=_STRINGS)  # of main()
    # With the rest, main() is not run: the kernel is an operator for any shapes.
    launch: Callable[[Any], Sequence[Any]] | None = field(default=None, metadata=_FUNCTION)
    entry: str | Mapping[str, str] | None = field(default=None, metadata=_ENTRY)
    inputs: Sequence[str] | Mapping[str, Any] = field(default=(), metadata=_TENSORS)
    outputs: Sequence[str] | Mapping[str, Any] = field(default=(), metadata=_TENSORS)
    attrs: Mapping[str, float] = field(default_factory=dict, metadata=_ATTRS)  # with their defaults
    workspace_bytes: Callable[[Any], int] | None = field(default=None, metadata=_FUNCTION)
