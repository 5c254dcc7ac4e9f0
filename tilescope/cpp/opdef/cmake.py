"""Finds the host code that an operator's CMakeLists.txt takes from outside its op_host/."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from tilescope.cpp.build import text

_DEPENDENCIES = re.compile(r"\bDEPENDENCIES((?:\s+\"?[a-z]\w*\"?)+)")
_ADDS_SOURCES = r"aux_source_directory|file|add_library|target_sources|list|set|add_subdirectory"
_HERE = re.compile(r"\$\{CMAKE_CURRENT_(?:SOURCE|LIST)_DIR\}")
_NOT_FOR_THE_HOST = re.compile(r"op_(?:host|kernel\w*|api|graph)|framework|tests?|examples?|cmake|scripts|build\w*")


def named_paths(operator: Path) -> list[Path]:
    """Folders and source files: the hosts of the operators that it depends on, and paths that are written out."""
    found = []
    for folder in (operator, operator / "op_host"):
        with suppress(OSError):
            script = re.sub(r"#.*", "", (folder / "CMakeLists.txt").read_text(errors="replace"))
            names = [name for listed in _DEPENDENCIES.findall(script) for name in re.findall(r"\w+", listed)]
            found += [host for name in names if (host := _host_of(name, operator))]
            found += _written_paths(script, folder, operator)
    return list(dict.fromkeys(found))


def _host_of(name: str, operator: Path) -> Path | None:
    """The nearest operator of this name: beside this one, or in another group of its repository."""
    for above in operator.parents[:3]:
        for pattern in (f"{name}/op_host", f"*/{name}/op_host"):
            if hosts := sorted(above.glob(pattern)):
                return hosts[0]
    return None


def _written_paths(script: str, folder: Path, operator: Path) -> Iterator[Path]:
    for arguments in re.findall(rf"(?i)\b(?:{_ADDS_SOURCES})\s*\(([^()]*)\)", _HERE.sub(".", script)):
        for word in arguments.replace('"', " ").split():
            path = (folder / word.partition("*")[0]).resolve()
            is_source = path.is_dir() or (path.is_file() and path.suffix in text.SOURCE_SUFFIXES)
            own = path.relative_to(operator).parts[0:1] if path.is_relative_to(operator) else ()
            if is_source and not operator.is_relative_to(path) and not any(map(_NOT_FOR_THE_HOST.fullmatch, own)):
                yield path
