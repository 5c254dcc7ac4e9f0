"""The operator's plain definition."""

import threading
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from typing import Literal

import numpy as np

from tilescope.base import limits, words
from tilescope.base.arithmetic import Array
from tilescope.base.blame import blaming
from tilescope.base.dtypes import numpy_dtype
from tilescope.base.errors import Rejected
from tilescope.model.case import Case
from tilescope.model.registry import is_compiled

# A hunt in a C++ operator tries cases in several threads, and a user's function need not be ready for that.
_ONE_AT_A_TIME = threading.RLock()


def expected_outputs(
    case: Case, inputs: Mapping[str, Array], results: Mapping[str, Array] | None = None
) -> dict[str, Array]:
    """`results` are the definition's on these inputs, if the caller has them."""
    results = results or results_of(case, inputs)
    with blaming(case.operator.definition), np.errstate(all="ignore"):
        return {name: _as_declared(case, name, result) for name, result in results.items()}


def results_of(
    case: Case, inputs: Mapping[str, Array], on_division_by_zero: Literal["ignore", "raise"] = "ignore"
) -> dict[str, Array]:
    """A definition gives one array, or several in their declared order or by name. An input left out is None."""
    if (definition := case.operator.definition) is None:
        raise Rejected(f"{case.operator.label} has no definition.")
    seconds = limits.FUNCTION_SECONDS + max(case.sizes.values()) / limits.DEFINED_ELEMENTS_A_SECOND
    turn = _ONE_AT_A_TIME if is_compiled(case.op) else nullcontext()
    with turn, blaming(definition, seconds), np.errstate(all="ignore", divide=on_division_by_zero):
        given = definition(case, *(inputs.get(item.name) for item in case.operator.inputs))
        return _by_name(given, list(case.output_shapes), inputs)


def _by_name(given: object, names: Sequence[str], inputs: Mapping[str, Array]) -> dict[str, Array]:
    """An input that may be updated in place, and of which the definition says nothing, must stay as it is."""
    if not isinstance(given, Mapping):
        several = given if len(names) > 1 and isinstance(given, tuple | list) else [given]
        given = dict(zip(names, several, strict=False)) if len(several) <= len(names) else {}
    given = given and {name: inputs[name] for name in names if name in inputs} | dict(given)
    if given.keys() != set(names):
        raise ValueError(f"the definition must give {words.listed(names)}, as a tuple or a dict")
    return {name: np.asarray(given[name]) for name in names}


def _as_declared(case: Case, name: str, expected: Array) -> Array:
    shape = case.output_shapes[name]
    if expected.shape != shape and not (case.operator.admit and expected.size == case.sizes[name]):
        output = "the output" if len(case.output_shapes) == 1 else name
        argument = "its Output's shape" if case.operator.outputs else "Operator(output_shape=lambda case: ...)"
        raise ValueError(
            f"the definition gives the shape {expected.shape}, but {output} has {shape}. "
            f"If the definition is right, state that shape with {argument}."
        )
    return expected.astype(numpy_dtype(case.dtype_of(name)), copy=False).reshape(shape)
