"""The few lines of Python that may lie beside an operator's folder: AddCustom.tilescope.py for AddCustom/."""

import runpy
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from tilescope.base import blame, words
from tilescope.base.errors import OperatorError
from tilescope.cpp.opdef.folders import Folder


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


def companion_paths(folder: Folder) -> list[Path]:
    """It is named for the operator or else for the folder, which may hold several."""
    return [folder.path.parent / f"{stem}.tilescope.py" for stem in dict.fromkeys((folder.path.name, folder.name))]


def read_companion(path: Path) -> Companion:
    blame.operator_paths.add(path)
    try:
        names = runpy.run_path(str(path))
    except blame.MISTAKES as error:
        raise blame.blamed(error, str(path)) from error
    given = {item.name: names[item.name] for item in fields(Companion) if item.name in names}
    if not given:
        raise OperatorError(f"{path} sets none of {words.listed((item.name for item in fields(Companion)), 'or')}.")
    for name, value in given.items():
        kind, is_right = _form(name, value)
        if not is_right:
            raise OperatorError(f"{path}: {name} must be {kind}.")
    return Companion(**given)


def _form(name: str, value: Any) -> tuple[str, bool]:
    if name == "definition":
        return "a function", callable(value)
    if name in ("include_folders", "defines"):
        return "a list of strings", isinstance(value, list | tuple) and all(isinstance(v, str | Path) for v in value)
    kinds: dict[str, tuple[str, Any]] = {"tolerance": ("numbers", int | float), "examples": ("cases", Mapping)}
    plural, kind = kinds.get(name.removeprefix("absolute_"), ("functions", Callable))
    return f"a dict of {plural}", isinstance(value, Mapping) and all(isinstance(v, kind) for v in value.values())
