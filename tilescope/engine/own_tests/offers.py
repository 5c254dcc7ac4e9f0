"""The commands that would check an operator's values with what lies beside it."""

import os
import shlex
from collections.abc import Sequence

from tilescope.cpp.cases.data_scripts import data_scripts
from tilescope.model.declaration import Operator
from tilescope.model.registry import is_compiled


def script_commands(operator: Operator, include_folders: Sequence[str] = (), defines: Sequence[str] = ()) -> list[str]:
    """One for each data script, unless the operator's values are checked already."""
    if operator.definition or operator.golden_for or not (operator.folder and is_compiled(operator.name)):
        return []
    start = ["tilescope", "run", operator.name, "--ops", _short(operator.folder)]
    start += [word for folder in include_folders for word in ("--include", folder)]
    start += [word for define in defines for word in ("--define", define)]
    return [
        shlex.join([*start, "--data-script", _short(path)]) for path in data_scripts(operator.folder, operator.name)
    ]


def _short(path: os.PathLike[str]) -> str:
    return min(os.path.relpath(path), os.fspath(path), key=len)
