"""Loads users' own operators."""

import os
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from tilescope.base import blame, words
from tilescope.base.errors import OperatorError
from tilescope.engine.own_tests import OwnTests
from tilescope.model.case import Case
from tilescope.model.declaration import RESERVED, Operator
from tilescope.model.registry import adding, name_key, run_file
from tilescope.model.saves import Watch

loaded_files: dict[Path, list[Operator]] = {}  # the Python ones
_tests_of: dict[Path, OwnTests] = {}


def load_operators(
    path: str | os.PathLike[str],
    include_folders: Sequence[str | os.PathLike[str]] = (),
    defines: Sequence[str] = (),
    *,
    definition: str | Callable[..., object] | None = None,
    data_script: str | os.PathLike[str] | None = None,
    rtol: float | str | None = None,
    atol: float | str | None = None,
    bad_share: float | str | None = None,
) -> list[str]:
    """Add the operators of a Python file or package, or of C++ folders at or under `path`, and return their names.

    `include_folders` and `defines` are for C++. A define is NAME or NAME=VALUE. The rest are the user's own tests.
    """
    found = Path(path).expanduser().resolve()
    tests = OwnTests.of(definition, data_script, rtol, atol, bad_share)
    if _is_cpp(found):
        options = [*(f"--include={folder}" for folder in include_folders), *(f"--define={one}" for one in defines)]
        tests = replace(tests, path=found if found.is_file() else None, options=[*options, *tests.options])
        return _load_cpp(found, include_folders, defines, tests)
    _tests_of[found] = replace(tests, path=found)
    declared = read_python(found)
    with adding({operator.name: operator for operator in declared}):
        check_examples(declared)
    loaded_files[found] = declared
    return [operator.name for operator in declared]


def read_python(path: Path, watch: Watch = lambda files: None) -> list[Operator]:
    declared = run_file(path)
    if not declared:
        raise OperatorError(f"{path} declares no operator. Assign an Operator(...) to a name at its top level.")
    for operator in declared:
        names = [item.name for items in (operator.inputs, operator.outputs, operator.attrs) for item in items]
        if taken := [name for name in names if name.lower() in RESERVED]:
            raise OperatorError(f"{operator.place}: the name {taken[0]!r} is taken: call it something else.")
        if [name_key(other.name) for other in declared].count(name_key(operator.name)) > 1:
            raise OperatorError(f"{operator.place}: the file has two operators named {operator.name}.")
    tests = _tests_of.get(path, OwnTests())
    tests.refuse_several([operator.name for operator in declared])
    return [tests.applied(operator, watch) for operator in declared]


def check_examples(declared: Sequence[Operator]) -> None:
    for operator in declared:
        _check_examples(operator)


def _is_cpp(path: Path) -> bool:
    if path.is_dir():
        return (path / "op_host").is_dir() or not (path / "__init__.py").exists()
    return path.suffix in (".asc", ".cpp", ".cc")


def _load_cpp(
    path: Path, include_folders: Sequence[str | os.PathLike[str]], defines: Sequence[str], tests: OwnTests
) -> list[str]:
    """One operator is compiled at once, so that its errors are told here. Of many, each waits until it is used."""
    if sys.platform != "linux":
        raise OperatorError(
            "C++ operators need Linux. Run Tilescope in WSL on Windows, and in a Linux container or virtual machine "
            "on macOS. Operators written in Python, and everything else, work here as they are."
        )
    from tilescope.cpp.opening import entries  # which most commands never need

    found = entries(path, include_folders, defines, tests)
    tests.refuse_several([entry.listed.name for entry in found])
    with adding({entry.listed.name: entry for entry in found}):
        if len(found) == 1:
            found[0].open()
    return [entry.listed.name for entry in found]


def _check_examples(operator: Operator) -> None:
    """The app opens on these, so they must at least be cases."""
    if not isinstance(operator.examples, Mapping) or not operator.examples:
        form = '{"Small": {"inputs": {"x": [1000]}}}'
        raise OperatorError(f"{operator.place}: examples needs at least one case for the app to open on, like {form}.")
    for name, given in operator.examples.items():
        try:
            case = Case.from_dict({"op": operator.name, **given})
            if len(case.axis_names) != len(case.output_shape):
                raise ValueError("axes must give one name for each axis of the output")
            for describe in filter(None, (operator.control_notes, operator.picture_axes)):
                describe(case)
        except OperatorError:
            raise
        except blame.MISTAKES as error:
            raise blame.blamed(error, f"{operator.place}: the example {words.quoted(name)}") from error
