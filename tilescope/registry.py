"""Finds operators: the built-in ones in ops/, and users' own files, loaded in the same way."""

import difflib
import importlib.util
import os
import sys
import threading
from collections.abc import Mapping
from functools import lru_cache
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType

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


def is_built_in(name: str) -> bool:
    return _key(name) in _built_ins()


def load_operators(path: str | os.PathLike[str]) -> list[str]:
    """Run a Python file, or a package's folder, add the operators that it declares, and return their names."""
    declared = _run_file(Path(path).expanduser().resolve(), cached=False)
    if not declared:
        raise OperatorError(f"{path} declares no operator. Assign an Operator(...) to a name at its top level.")
    for operator in declared:
        if is_built_in(operator.name):
            raise OperatorError(
                f"{operator.place}: {operator.name} is the name of a built-in operator. Choose another."
            )
        if [_key(other.name) for other in declared].count(_key(operator.name)) > 1:
            raise OperatorError(f"{operator.place}: the file has two operators named {operator.name}.")
    before = dict(_own)
    _own.update({_key(operator.name): operator for operator in declared})
    try:
        for operator in declared:
            _check_examples(operator)
    except OperatorError:
        _own.clear()
        _own.update(before)
        raise
    return [operator.name for operator in declared]


def _check_examples(operator: Operator) -> None:
    """The app opens on these, so they must at least be cases."""
    from tilescope.case import Case  # which finds its operator through this module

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


@lru_cache(maxsize=256)
def _key(name: str) -> str:
    return name.strip().lower().replace("_", "").replace("-", "").replace(" ", "")


def _built_ins() -> dict[str, Operator]:
    with _loading:
        if not _built_in:
            paths = [*(APP_ROOT / "ops").glob("[a-z]*.py"), *(p.parent for p in APP_ROOT.glob("ops/*/__init__.py"))]
            _built_in.update({_key(op.name): op for path in sorted(paths) for op in _run_file(path)})
    return _built_in


class _Uncached(SourceFileLoader):
    """Cached bytecode would miss an edit made within the second, and would litter the user's folder."""

    def get_code(self, fullname: str) -> CodeType:
        return self.source_to_code(self.get_data(self.path), self.path)


def _run_file(path: Path, cached: bool = True) -> list[Operator]:
    source = path / "__init__.py" if path.is_dir() else path
    spec = importlib.util.spec_from_file_location(f"tilescope_ops_{path.stem.replace('.', '_')}", source)
    if not source.exists():
        raise OperatorError(f"There is no file {source}. `tilescope new NAME` writes one.")
    if not source.is_file() or spec is None or spec.loader is None:
        raise OperatorError(f"{path} is not a Python file.")
    blame.operator_paths.add(path)
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    try:
        (spec.loader if cached else _Uncached(spec.name, str(source))).exec_module(module)
    except blame.MISTAKES as error:
        raise blame.blamed(error, str(path)) from error
    values = [item for value in vars(module).values() for item in (value if isinstance(value, list) else [value])]
    return list(dict.fromkeys(value for value in values if isinstance(value, Operator)))
