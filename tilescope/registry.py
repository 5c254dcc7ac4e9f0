"""Finds operators: the built-in ones in ops/, and users' own files, loaded in the same way."""

import difflib
import importlib.util
import os
import sys
import threading
from pathlib import Path

from tilescope import blame, words
from tilescope.declaration import Operator
from tilescope.errors import BadInput, OperatorError

_HERE = Path(__file__).resolve().parent
APP_ROOT = _HERE / "_app" if (_HERE / "_app").is_dir() else _HERE.parent

_built_in: dict[str, Operator] = {}
_own: dict[str, Operator] = {}
_loading = threading.RLock()  # browser tabs start on threads of their own


def operators() -> dict[str, Operator]:
    """Every operator by name, in the picker's order."""
    found = [*_built_ins().values(), *_own.values()]
    return {operator.name: operator for operator in sorted(found, key=lambda operator: operator.rank)}


def find_operator(name: object) -> Operator:
    key = _key(str(name))
    if operator := _built_ins().get(key) or _own.get(key):
        return operator
    close = difflib.get_close_matches(str(name)[:60].lower(), operators(), n=2)
    advice = f"Did you mean {words.listed(close, 'or')}?" if close else "`tilescope ops` lists those that it has."
    raise BadInput(f"Tilescope has no operator {words.quoted(name)}. {advice}", "op")


def load_operators(path: str | os.PathLike[str]) -> list[str]:
    """Run a Python file, or a package's folder, add the operators that it declares, and return their names."""
    declared = _run_file(Path(path).resolve())
    if not declared:
        raise OperatorError(f"{path} declares no operator. Assign an Operator(...) to a name at its top level.")
    for operator in declared:
        if _key(operator.name) in _built_ins():
            raise OperatorError(f"{path}: {operator.name} is the name of a built-in operator. Choose another.")
        if not operator.examples:
            raise OperatorError(f"{path}: {operator.name} needs at least one example for the app to open on.")
    _own.update({_key(operator.name): operator for operator in declared})
    return [operator.name for operator in declared]


def _key(name: str) -> str:
    return name.strip().lower().replace("_", "").replace("-", "").replace(" ", "")


def _built_ins() -> dict[str, Operator]:
    with _loading:
        if not _built_in:
            paths = [*(APP_ROOT / "ops").glob("[a-z]*.py"), *(p.parent for p in APP_ROOT.glob("ops/*/__init__.py"))]
            _built_in.update({_key(op.name): op for path in sorted(paths) for op in _run_file(path)})
    return _built_in


def _run_file(path: Path) -> list[Operator]:
    source = path / "__init__.py" if path.is_dir() else path
    spec = importlib.util.spec_from_file_location(f"tilescope_ops_{path.stem.replace('.', '_')}", source)
    if not source.is_file() or spec is None or spec.loader is None:
        raise OperatorError(f"{path} is not a Python file.")
    blame.operator_paths.add(path)
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except Exception as error:
        raise blame.blamed(error, str(path)) from error
    values = [item for value in vars(module).values() for item in (value if isinstance(value, list) else [value])]
    return list(dict.fromkeys(value for value in values if isinstance(value, Operator)))
