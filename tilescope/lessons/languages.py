"""English and Chinese. Lessons and the glossary hold both; what the page and the engine say is in chinese.toml."""

import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

LANGUAGES = {"en": "English", "zh": "中文"}
_BLANKS = {"{}": "(.+?)", "#": r"(\d(?:[\d,.]*\d)?)", "(s)": "s?"}


def in_language(value: Any, language: str) -> Any:
    """A file's content, with one text in place of each table such as {en = "...", zh = "..."}."""
    if isinstance(value, list):
        return [in_language(item, language) for item in value]
    if not isinstance(value, dict):
        return value
    if value and value.keys() <= LANGUAGES.keys() and all(isinstance(text, str) for text in value.values()):
        return value.get(language) or next(iter(value.values()))
    return {key: in_language(item, language) for key, item in value.items()}


def translated(text: str, language: str) -> str:
    """What the phrase book lacks stays in English."""
    if language == "en":
        return text
    phrases, patterns = _phrase_book()
    listed = [text] if text in phrases else re.split(", | and ", text)
    if all(item in phrases for item in listed):
        return "、".join(phrases[item] for item in listed)
    for pattern, chinese in patterns:
        if found := pattern.fullmatch(text):
            return chinese.format(*(translated(part, language) for part in found.groups()))
    return text


@cache
def _phrase_book() -> tuple[dict[str, str], list[tuple[re.Pattern[str], str]]]:
    phrases = tomllib.loads(Path(__file__).with_name("chinese.toml").read_text(encoding="utf-8"))
    longest_first = sorted(phrases, key=len, reverse=True)
    return phrases, [(_pattern(english), phrases[english]) for english in longest_first]


def _pattern(english: str) -> re.Pattern[str]:
    pattern = re.escape(english)
    for sign, meaning in _BLANKS.items():
        pattern = pattern.replace(re.escape(sign), meaning)
    return re.compile(pattern)
