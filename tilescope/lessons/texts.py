"""Texts in which {name} stands for a value."""

import re
from collections.abc import Callable, Iterable
from typing import Any, Protocol

from tilescope.base import parse

# {name}, or {name@control=value&other=value} for its value at another setting. A backslash keeps the braces.
PLACEHOLDER = re.compile(r"(?<!\\)\{([A-Za-z_]\w*(?:@\w+=[^{}\s]+)?)\}")
_PARTS = re.compile(r"\\(?P<escaped>\{[A-Za-z_]\w*\})|" + PLACEHOLDER.pattern)


class Values(Protocol):
    def __getitem__(self, name: str, /) -> Any: ...

    def __contains__(self, name: str, /) -> bool: ...


def fill(text: str, values: Values, escape: Callable[[str], str] = str, grouped: bool = True) -> str:
    """`text` with each {name} replaced by its value. Code wants numbers that are not `grouped` in thousands."""

    def written(name: str) -> str:
        value = values[name]
        return escape(f"{value:,}" if grouped and type(value) is int else parse.as_text(value))

    return _PARTS.sub(lambda found: found["escaped"] or written(found[2]), text)


def in_natural_order(texts: Iterable[str]) -> list[str]:
    """Sorted so that 9 comes before 34."""

    def key(text: str) -> list[int | str]:
        pieces = re.split(r"(\d+)", text)
        return [int(piece) if place % 2 else piece for place, piece in enumerate(pieces)]

    return sorted(texts, key=key)
