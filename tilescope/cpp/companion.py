"""The few lines of Python that may lie beside an operator's folder: AddCustom.tilescope.py for AddCustom/."""

import ast
import difflib
import runpy
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Protocol, TypeVar

from tilescope.base import words
from tilescope.base.errors import OperatorError
from tilescope.cpp.opdef.folders import Folder
from tilescope.model import user_files
from tilescope.model.declaration import Operator
from tilescope.model.saves import Watch


@dataclass(frozen=True)
class Companion:
    """Each field is a name that the file may set at its top level."""

    definition: Callable[..., Any] | None = None
    tolerance: Mapping[str, float] = field(default_factory=dict)
    absolute_tolerance: Mapping[str, float] = field(default_factory=dict)
    examples: Mapping[str, dict[str, Any]] = field(default_factory=dict)
    within: Mapping[str, Callable[[Any], range]] = field(default_factory=dict)
    output_shapes: Mapping[str, Callable[[Any], Sequence[int]]] = field(default_factory=dict)
    include_folders: Sequence[str] = ()
    defines: Sequence[str] = ()


class Tests(Protocol):
    """The user's own, as the command line names them."""

    def applied(self, operator: Operator, watch: Watch) -> Operator: ...

    def write_files(self, folder: Path) -> None: ...


_C = TypeVar("_C", bound=Companion)


def companion_paths(folder: Folder) -> list[Path]:
    """It is named for the operator or else for the folder, which may hold several."""
    places = filter(None, (folder.link, folder.path))
    paths = (place.parent / f"{stem}.tilescope.py" for place in places for stem in (place.name, folder.name))
    return list(dict.fromkeys(paths))


def of_form(form: str, is_right: Callable[[Any], bool]) -> dict[str, Any]:
    """The metadata of a field that says what it must be."""
    return {"form": form, "is_right": is_right}


def read_companion(path: Path, kind: type[_C]) -> _C:
    with user_files.running(path):
        names = runpy.run_path(str(path))
    given = {item.name: names[item.name] for item in fields(kind) if item.name in names}
    _refuse_near_misses(path, [item.name for item in fields(kind) if item.name not in given])
    if not given:
        raise OperatorError(f"{path} sets none of {words.listed((item.name for item in fields(kind)), 'or')}.")
    for item in (item for item in fields(kind) if item.name in given):
        own, value = item.metadata, given[item.name]
        form, is_right = (own["form"], own["is_right"](value)) if own else _form(item.name, value)
        if not is_right:
            raise OperatorError(f"{path}: {item.name} must be {form}.")
    return kind(**given)


def _refuse_near_misses(path: Path, unset: Sequence[str]) -> None:
    """A misspelt `definition` would leave the values unchecked. A name that the file itself uses is a helper."""
    tree = ast.parse(path.read_bytes())
    used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)}
    for statement in tree.body:
        for name in _names_set_by(statement) - used:
            if meant := difflib.get_close_matches(name.lower(), unset, n=1, cutoff=0.8):
                raise OperatorError(f"{path}, line {statement.lineno}: nothing reads {name}. Did you mean {meant[0]}?")


def _names_set_by(statement: ast.stmt) -> set[str]:
    if isinstance(statement, ast.FunctionDef):
        return {statement.name}
    if isinstance(statement, ast.ImportFrom):
        return {alias.asname or alias.name for alias in statement.names}
    is_assignment = isinstance(statement, ast.Assign | ast.AnnAssign)
    return {node.id for node in ast.walk(statement) if is_assignment and isinstance(node, ast.Name)}


def _form(name: str, value: Any) -> tuple[str, bool]:
    if name == "definition":
        return "a function", callable(value)
    if name in ("include_folders", "defines"):
        return "a list of strings", isinstance(value, list | tuple) and all(isinstance(v, str | Path) for v in value)
    kinds: dict[str, tuple[str, Any]] = {"tolerance": ("numbers", int | float), "examples": ("cases", Mapping)}
    plural, kind = kinds.get(name.removeprefix("absolute_"), ("functions", Callable))
    return f"a dict of {plural}", isinstance(value, Mapping) and all(isinstance(v, kind) for v in value.values())
