"""Finds the headers and sources of a user's library, anywhere under a folder that they have named with --include."""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from tilescope.cpp.build import text
from tilescope.cpp.build.toolchain import INCLUDE
from tilescope.cpp.build.vendor_headers import is_of_toolkit

_NOT_THE_LIBRARY = re.compile(r"\..*|tests?|ut|stubs?|examples?|docs?|build|build_out|third_party")
_MOST_FOLDERS = 5000  # a home folder may be named
_DECLARED = re.compile(
    r"\b(?:class|struct)\s+(\w+)\s*[:{]|^using (\w+) =|#\s*define\s+(\w+)\(|^\w[\w:<>&* ]*[ &*](\w+)\(", re.MULTILINE
)
_UNDEFINED = re.compile(r"undefined (?:reference to|symbol:) `?(?:(?:vtable|typeinfo) for )?([\w:~]+)")


class Libraries:
    def __init__(self, folders: Sequence[Path]) -> None:
        self.folders = tuple(folders)
        self._files: list[Path] | None = None

    @property
    def files(self) -> list[Path]:
        """The least deep come first."""
        if self._files is None:
            found = [file for folder in self.folders for file in _files_under(folder)]
            self._files = sorted(found, key=lambda file: len(file.parts))
        return self._files

    def hold(self, file: Path) -> bool:
        return any(file.is_relative_to(folder) for folder in self.folders)

    def held_names(self) -> list[str]:
        """Patterns for the headers that the compiler would find here, but whose stand-ins must serve."""
        named = (
            (file.relative_to(top).as_posix(), file)
            for top in self.folders
            for file in self.files
            if file.is_relative_to(top)
        )
        return [re.escape(name) for name, file in named if _stand_ins_hold(name, file)]

    def header(self, name: str) -> Path | None:
        """The file whose path ends in this name. A bare name counts only if one file has it."""
        if not name.endswith(text.HEADER_SUFFIXES):
            return None
        found = [file for file in self.files if str(file).endswith(f"/{name}")]
        if not found or ("/" not in name and (len(found) > 1 or _is_of_system(name))):
            return None
        return None if _stand_ins_hold(name, found[0]) else found[0]

    def sources_defining(self, linker_output: str, reached: Iterable[Path]) -> list[Path]:
        """Those that include a header in use, and define something that the linker misses."""
        headers = {file.name for file in reached if self.hold(file)}
        missed = {name.rpartition("::")[2] for name in _UNDEFINED.findall(linker_output)}
        if not headers or not missed:
            return []
        names = "|".join(map(re.escape, sorted(missed)))
        defines = re.compile(rf"(?:\w[\s&*>]+|::)(?:{names})\s*(?:\([^;{{}}]*\)[\w\s:(),]*\{{|[=;\[{{])")
        sources = (file for file in self.files if file.suffix in text.SOURCE_SUFFIXES)
        return [
            file
            for file in sources
            if not headers.isdisjoint(Path(name).name for name in text.included_names(file))
            and defines.search(text.code_of(file))
        ]


def _stand_ins_hold(name: str, header: Path) -> bool:
    """Whether this is a copy of one of CANN's headers, and declares something that the stand-ins do too."""
    return is_of_toolkit(name) and not _declared_in(header).isdisjoint(_stand_in_names())


def _declared_in(header: Path) -> set[str]:
    return {word for found in _DECLARED.findall(text.code_of(header)) for word in found if word}


@cache
def _stand_in_names() -> frozenset[str]:
    return frozenset(name for header in INCLUDE.rglob("*.h") for name in _declared_in(header))


def _is_of_system(name: str) -> bool:
    return Path("/usr/include", name).is_file()


def _files_under(top: Path) -> Iterable[Path]:
    with suppress(OSError):
        for _, (path, folders, names) in zip(range(_MOST_FOLDERS), os.walk(top), strict=False):
            folders[:] = sorted(name for name in folders if not _NOT_THE_LIBRARY.fullmatch(name))
            suffixes = text.HEADER_SUFFIXES + text.SOURCE_SUFFIXES
            yield from (Path(path, name) for name in sorted(names) if name.endswith(suffixes))
