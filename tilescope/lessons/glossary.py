"""The words of tiling, with their Chinese terms. The text is in glossary.toml."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from tilescope.base import words
from tilescope.base.errors import BadInput
from tilescope.base.translation import language
from tilescope.lessons.languages import in_language


@dataclass(frozen=True)
class Term:
    name: str
    chinese: str
    meaning: str
    also: Sequence[str] = ()


@cache
def entries(language: str = "en") -> list[Term]:
    table = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return [Term(name, **values) for name, values in in_language(table, language).items()]


def find_entry(name: str, language: str = "en") -> Term:
    for entry in entries(language):
        if name.strip().lower() in map(str.lower, (entry.name, entry.chinese, *entry.also)):
            return entry
    known = words.listed(entry.name for entry in entries())
    raise BadInput(f"The glossary has no term {words.quoted(name)}. It has {known}.")


def term(name: str) -> str:
    """Help text for a term."""
    entry = find_entry(name, language())
    return (
        f"{entry.meaning} Chinese: {entry.chinese}."
        if language() == "en"
        else f"{entry.chinese}（{entry.name}）：{entry.meaning}"
    )
