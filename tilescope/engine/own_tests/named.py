"""A function that the user names as the definition: numpy.fmax, torch.nn.functional.gelu or ref.py:golden."""

import inspect
import pkgutil
import runpy
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np

from tilescope.base import words
from tilescope.base.arithmetic import Array
from tilescope.base.dtypes import is_bfloat16, is_float
from tilescope.base.errors import BadInput, Rejected
from tilescope.model import user_files
from tilescope.model.case import Case
from tilescope.model.case_parts import read_attr
from tilescope.model.declaration import Attr, Operator
from tilescope.model.registry import name_key
from tilescope.model.saves import Watch

_USUAL_IMPORTS = {"np": "numpy", "F": "torch.nn.functional", "tf": "tensorflow"}
_SAME_WORDS = {"axis": "dim", "axes": "dim", "dims": "dim", "keepdims": "keepdim", "epsilon": "eps"}
_FORM = "Name a function like numpy.fmax, torch.nn.functional.gelu or ref.py:golden."


def find_function(named: str | Callable[..., object], watch: Watch) -> Callable[..., Any]:
    if callable(named):
        return named
    file, _, name = (named.strip() + ":" * named.strip().endswith(".py")).rpartition(":")
    try:
        found = _in_file(Path(file).expanduser().resolve(), name, watch) if file.endswith(".py") else _imported(named)
    except Rejected:
        raise
    except (AttributeError, ValueError):
        raise BadInput(f"There is no definition {words.quoted(named)}. {_FORM}", "definition") from None
    if not callable(found):
        raise BadInput(f"{words.quoted(named)} is no function. {_FORM}", "definition")
    function: Callable[..., Any] = found
    return function


def _imported(named: str) -> object:
    top, dot, rest = named.strip().partition(".")
    try:
        return pkgutil.resolve_name(f"{_USUAL_IMPORTS.get(top, top)}{dot}{rest}")
    except ImportError as error:
        advice = f"Install it beside Tilescope. {_FORM}" if dot else _FORM
        raise BadInput(f"The definition {named} cannot be imported: {error}. {advice}", "definition") from None


def _in_file(path: Path, name: str, watch: Watch) -> object:
    watch([path])
    if not path.is_file():
        raise BadInput(f"There is no file {path} to take the definition from.", "definition")
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))  # for the modules beside it
    try:
        with user_files.running(path):
            names = runpy.run_path(str(path), {"print": _print_aside})
    finally:
        watch(user_files.imported_by(path))
    first, *rest = name.split(".")
    if first not in names:
        own = [key for key, value in names.items() if getattr(value, "__module__", "") == names["__name__"]]
        cause = f"{path} has no {words.quoted(first)}." if first else _FORM
        raise BadInput(f"{cause} {'It' if first else path.name} has {words.listed(own) or 'none'}.", "definition")
    return reduce(getattr, rest, names[first])


def _print_aside(*values: object, **options: Any) -> None:
    """References often print their results, which must not end up among the records on standard output."""
    options.setdefault("file", sys.stderr)
    print(*values, **options)


class NamedDefinition:
    """It is called with the inputs in order, and with those attributes that it takes by name.

    A class, such as a torch.nn.Module, is given the attributes, and then its object the inputs.
    A calc_expect_func, as CANN's msopst calls it, is given a dict for each input and output.
    """

    def __init__(self, function: Callable[..., Any], name: str, operator: Operator) -> None:
        self.func, self._name = function, name
        by_key = {attribute_key(parameter.name): parameter for parameter in _parameters(function)}
        taken = {attr.name: by_key[key] for attr in operator.attrs if (key := attribute_key(attr.name)) in by_key}
        self._keywords = {name: parameter.name for name, parameter in taken.items()}
        self.attrs = [_with_default(attr, taken[attr.name]) if attr.name in taken else attr for attr in operator.attrs]
        self.untaken = [attr.name for attr in operator.attrs if attr.name not in self._keywords]
        self._forms = [_as_arrays, _as_tensors, _as_wide_tensors]
        if str(getattr(function, "__module__", "")).startswith("torch"):
            del self._forms[0]

    def __str__(self) -> str:
        return self._name

    def __call__(self, case: Case, *inputs: Array | None) -> Any:
        """Nothing says whether it wants NumPy's arrays or PyTorch's, so each is tried."""
        given, keywords = list(inputs), {keyword: case.attrs[name] for name, keyword in self._keywords.items()}
        if getattr(self.func, "__name__", "") == "calc_expect_func":
            return _arrays_of(self.func(*_described(case, inputs), **keywords), len(case.output_shapes))
        while given and given[-1] is None:
            given.pop()
        failure: Exception | None = None
        for form in [form for form in self._forms if form is _as_arrays or "torch" in sys.modules]:
            try:
                result = self._result([None if array is None else form(array) for array in given], keywords)
            except Exception as error:
                failure = failure or error
                continue
            if form is _as_tensors and self._forms[0] is _as_arrays:
                self._forms = [_as_tensors, _as_wide_tensors, _as_arrays]  # so that its errors are the ones told
            return _arrays_of(result, len(case.output_shapes))
        raise failure or AssertionError

    def _result(self, inputs: list[Any], keywords: dict[str, Any]) -> Any:
        is_class = inspect.isclass(self.func)
        return self.func(**keywords)(*inputs) if is_class else self.func(*inputs, **keywords)


def attribute_key(name: str) -> str:
    """The same for the names that frameworks give to one thing."""
    return _SAME_WORDS.get(key := name_key(name.removesuffix("_attr")), key)


def _parameters(function: Callable[..., Any]) -> list[inspect.Parameter]:
    """PyTorch's built-in functions tell theirs only through its table of overrides."""
    with suppress(ValueError, TypeError):
        if str(getattr(function, "__module__", "")).startswith("torch") and not inspect.isfunction(function):
            function = sys.modules["torch"].overrides.get_testing_overrides().get(function, function)
        parameters = inspect.signature(function).parameters.values()
        return [one for one in parameters if one.kind in (one.POSITIONAL_OR_KEYWORD, one.KEYWORD_ONLY)]
    return []


def _with_default(attr: Attr, parameter: inspect.Parameter) -> Attr:
    """A required attribute need not be guessed where the definition has a default for it."""
    if attr.default is None and isinstance(parameter.default, int | float | str | tuple | list):
        with suppress(BadInput):
            return replace(attr, default=read_attr(attr, parameter.default))
    return attr


def _described(case: Case, inputs: Sequence[Array | None]) -> Iterator[dict[str, Any] | None]:
    for array in inputs:
        yield None if array is None else {"value": array.copy(), "shape": array.shape, "dtype": array.dtype.name}
    for name, shape in case.output_shapes.items():
        yield {"shape": shape, "dtype": case.dtype_of(name)}


def _as_arrays(array: Array) -> Any:
    return array.copy()  # a reference may work in place


def _as_tensors(array: Array) -> Any:
    torch = sys.modules["torch"]
    if is_bfloat16(array.dtype):
        return torch.from_numpy(array.astype(np.float32)).bfloat16()
    return torch.from_numpy(array.copy())


def _as_wide_tensors(array: Array) -> Any:
    """On a CPU, PyTorch lacks some functions in 16 bits, and wants its indices in 64."""
    if is_float(array.dtype):
        return _as_tensors(array.astype(np.float32) if array.itemsize < 4 else array)
    return _as_tensors(array if array.dtype.kind == "b" else array.astype(np.int64))


def _arrays_of(result: Any, outputs: int) -> Any:
    if isinstance(result, Mapping):
        return {name: _array_of(value) for name, value in result.items()}
    if isinstance(result, tuple | list) and result and (outputs > 1 or hasattr(result[0], "shape")):
        return [_array_of(value) for value in result] if outputs > 1 else _array_of(result[0])
    return _array_of(result)


def _array_of(value: Any) -> Array:
    if hasattr(value, "detach"):
        value = value.detach().float() if str(value.dtype) == "torch.bfloat16" else value.detach()
        return np.asarray(value.numpy())
    return np.asarray(value)
