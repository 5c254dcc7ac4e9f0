"""The words of tiling, with the Chinese terms that many learners know them by. The text is in glossary.toml."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from tilescope.base import words
from tilescope.base.errors import BadInput


@dataclass(frozen=True)
class Entry:
    name: str
    chinese: str
    meaning: str
    also: Sequence[str] = ()


@cache
def entries() -> list[Entry]:
    table = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return [Entry(name, **values) for name, values in table.items()]


def find_entry(name: str) -> Entry:
    for entry in entries():
        if name.strip().lower() in map(str.lower, (entry.name, *entry.also)):
            return entry
    known = words.listed(entry.name for entry in entries())
    raise BadInput(f"The glossary has no term {words.quoted(name)}. It has {known}.")


def term(name: str) -> str:
    """Help text for a term."""
    entry = find_entry(name)
    return f"{entry.meaning} Chinese: {entry.chinese}."
