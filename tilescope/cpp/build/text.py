"""Reads C++ as text, for the few things that must be known before anything is compiled."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from tilescope.base.brackets import enclosed, split_arguments
from tilescope.cpp.build.cache import content_of

SOURCE_SUFFIXES = (".cpp", ".cc", ".cxx")
HEADER_SUFFIXES = (".h", ".hpp", ".inc", ".inl")
_COMMENT_OR_STRING = re.compile(r'"(?:\\.|[^"\\\n])*"|\'(?:\\.|[^\'\\\n])\'|//[^\n]*|/\*.*?\*/', re.DOTALL)
_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*["<]([^">\n]+)[">]', re.MULTILINE)


def code_of(path: Path) -> str:
    """A file without its comments, each line where it was. One that cannot be read is empty."""
    return _code_of(path, content_of(path))


@lru_cache(maxsize=512)
def _code_of(path: Path, content: str) -> str:
    with suppress(OSError):
        text = path.read_text(encoding="utf-8-sig", errors="replace")
        return _COMMENT_OR_STRING.sub(lambda found: _blanked(found[0]) if found[0][0] == "/" else found[0], text)
    return ""


def _blanked(text: str) -> str:
    return " " + "\n" * text.count("\n")


def line_at(code: str, position: int) -> int:
    return code.count("\n", 0, position) + 1


def unconditional(code: str) -> str:
    """The code outside every #if and #ifdef. What #ifndef guards is kept."""
    open_conditions: list[bool] = []
    lines = []
    for line in code.split("\n"):
        if directive := re.match(r"\s*#\s*(ifndef|ifdef|if|endif)\b", line):
            if directive[1] == "endif":
                del open_conditions[-1:]
            else:
                open_conditions.append(directive[1] != "ifndef")
        lines.append("" if any(open_conditions) else line)
    return "\n".join(lines)


def calls(code: str, name: str) -> Iterator[tuple[int, list[str]]]:
    """The position and arguments of each call of a function that the pattern `name` matches."""
    for found in re.finditer(rf"\b(?:{name})\s*\(", code):
        yield found.start(), split_arguments(enclosed(code, found.end() - 1))


def included_names(file: Path) -> list[str]:
    return _INCLUDE.findall(code_of(file))


def follow_includes(
    files: Iterable[Path], folders: Sequence[Path], skipped: re.Pattern[str] | None = None
) -> tuple[list[Path], set[str]]:
    """These files with all that they include, and the names of the headers that were skipped or not found."""
    reached, absent = list(files), set()
    for file in reached:  # which grows as it goes
        for name in included_names(file):
            searched = [file.parent] if skipped and skipped.fullmatch(name) else [file.parent, *folders]
            found = next((folder / name for folder in searched if (folder / name).is_file()), None)
            if found is None:
                absent.add(name)
            elif found.resolve() not in reached:
                reached.append(found.resolve())
    return reached, absent


def place_in(folder: Path, file: str | Path, line: int) -> str:
    return f"{relative(folder, file)}:{line}"


def relative(folder: Path, file: str | Path) -> str:
    """A file's path from the operator's folder, or in full if it lies elsewhere."""
    path = Path(file).resolve()
    return path.relative_to(folder).as_posix() if path.is_relative_to(folder) else str(path)
