"""Lessons and the glossary hold their texts in each language."""

from typing import Any

from tilescope.base.translation import LANGUAGES


def in_language(value: Any, language: str) -> Any:
    """A file's content, with one text in place of each table such as {en = "...", zh = "..."}."""
    if isinstance(value, list):
        return [in_language(item, language) for item in value]
    if not isinstance(value, dict):
        return value
    if value and value.keys() <= LANGUAGES.keys() and all(isinstance(text, str) for text in value.values()):
        return value.get(language) or next(iter(value.values()))
    return {key: in_language(item, language) for key, item in value.items()}
