"""Finds the scripts that make an operator's test data, in its folder and beside it. None is run here."""

import os
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from tilescope.cpp.build import text
from tilescope.model.registry import name_key

_SCRIPT = re.compile(r"gen\w*(data|golden)\w*\.py")
_NOT_SEARCHED = re.compile(r"\..*|build|build_out|cmake|third_party|node_modules|__pycache__|op_host|op_kernel")
_LEVELS_UP, _LEVELS_DOWN, _MOST_FOLDERS = 2, 4, 2000


def data_scripts(folder: Path, name: str) -> list[Path]:
    """The nearest ones. Where they may be another operator's, only those whose path or caller names this one."""
    for level, top in enumerate([folder, *folder.parents[:_LEVELS_UP]]):
        walked = list(islice(_walk(top, folder), _MOST_FOLDERS))
        scripts = [path / file for path, files in walked for file in sorted(files or ()) if _SCRIPT.fullmatch(file)]
        if level > 1 or any(files is None for _, files in walked):
            scripts = [script for script in scripts if _is_for(name, script, top)]
        if scripts or (top / ".git").exists():
            return scripts
    return []


def _walk(top: Path, own: Path) -> Iterator[tuple[Path, list[str] | None]]:
    """Each folder with its files, or with None if it is another operator's."""
    for found, folders, files in os.walk(top):
        is_other = "op_host" in folders and not own.is_relative_to(found)
        is_deep = len(Path(found).relative_to(top).parts) == _LEVELS_DOWN
        folders[:] = [] if is_other or is_deep else sorted(one for one in folders if not _NOT_SEARCHED.fullmatch(one))
        yield Path(found), None if is_other else files


def _is_for(name: str, script: Path, top: Path) -> bool:
    called = re.findall(r"\baclnn(\w+)GetWorkspaceSize", caller_of(script))
    named = [re.sub(r"(?i)_?(case|test)s?_?\d*$", "", part) for part in script.relative_to(top).parts]
    return name_key(name) in map(name_key, called or named)


def caller_of(script: Path) -> str:
    """The C++ that reads the script's files and calls the operator."""
    files = (file for pattern in ("*.cpp", "src/*.cpp") for file in sorted(home_of(script).glob(pattern)))
    return "\n".join(map(text.code_of, files))


def home_of(script: Path) -> Path:
    """The folder that it is run from. In CANN's samples, that is the one above scripts/."""
    return script.parent.parent if script.parent.name in ("scripts", "script") else script.parent
