"""Compiles other texts in the place of some of a user's files, which are never touched."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from tilescope.cpp.build.cache import digest, folder_of
from tilescope.cpp.build.includes import Includes

Edit = tuple[int, int, str]  # the text from a start up to a stop, and what takes its place
_COMMENT_OR_STRING = re.compile(
    r'\bR"(\w*)\(.*?\)\1"|"(?:\\.|[^"\\\n])*"|\'(?:\\.|[^\'\\\n])\'|//[^\n]*|/\*.*?\*/', re.DOTALL
)
_INCLUDE = re.compile(r'^([ \t]*#[ \t]*include[ \t]*)["<]([^">\n]+)[">]', re.MULTILINE)


def text_of(file: Path) -> str:
    """Bytes that are no UTF-8 are kept as they are."""
    return file.read_text(encoding="utf-8-sig", errors="surrogateescape")


def masked(text: str) -> str:
    """With spaces for comments and strings, so that all else keeps its position."""
    return _COMMENT_OR_STRING.sub(lambda found: re.sub(r"[^\n]", " ", found[0]), text)


def edited(text: str, edits: Iterable[Edit]) -> str:
    for start, stop, new in sorted(edits, reverse=True):
        text = text[:start] + new + text[stop:]
    return text


def copies(includes: Includes, rewritten: Mapping[Path, str]) -> dict[Path, Path]:
    """The file to compile for each that is reached. Copies include each other, and keep their originals' lines."""
    if rewritten.keys().isdisjoint(includes.reached):
        return {file: file for file in includes.reached}
    names = {file: f"copy_{digest(file)}{file.suffix}" for file in includes.reached}

    def copy(file: Path) -> str:
        def redirected(found: re.Match[str]) -> str:
            included = includes.located(file, found[2])
            return f'{found[1]}"{names[included]}"' if included in names else found[0]

        return f'#line 1 "{file}"\n' + _INCLUDE.sub(redirected, rewritten.get(file) or text_of(file))

    folder = folder_of({name: copy(file) for file, name in names.items()})
    return {file: folder / name for file, name in names.items()}
