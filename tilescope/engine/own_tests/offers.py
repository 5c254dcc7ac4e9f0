"""The commands that are offered where the next step needs code or a file."""

import os
import shlex

from tilescope.cpp.cases.data_scripts import data_scripts
from tilescope.model.declaration import Operator
from tilescope.model.registry import is_compiled


def command(operator: Operator, *words: str) -> str:
    """With the options that loaded the operator."""
    return shlex.join(["tilescope", *words, *operator.loaded_by])


def script_commands(operator: Operator, *words: str) -> list[str]:
    """One for each data script beside it, unless its values are checked already."""
    if operator.definition or operator.golden_for or not (operator.folder and is_compiled(operator.name)):
        return []
    scripts = data_scripts(operator.folder, operator.name)
    return [f"{command(operator, *words)} --data-script {shlex.quote(short_path(path))}" for path in scripts]


def short_path(path: str | os.PathLike[str]) -> str:
    return min(os.path.relpath(path), os.fspath(path), key=len)
