"""The operator's plain definition."""

from collections.abc import Mapping

import numpy as np

from tilescope.base import limits, words
from tilescope.base.arithmetic import Array
from tilescope.base.blame import blaming
from tilescope.base.dtypes import numpy_dtype
from tilescope.base.errors import Rejected
from tilescope.model.case import Case


def expected_outputs(case: Case, inputs: Mapping[str, Array]) -> dict[str, Array]:
    """A definition gives one array, or several in their declared order or by name. An input left out is None."""
    definition, shapes = case.operator.definition, case.output_shapes
    if definition is None:
        raise Rejected(f"{case.operator.label} has no definition.")
    seconds = limits.FUNCTION_SECONDS + max(case.sizes.values()) / limits.DEFINED_ELEMENTS_A_SECOND
    with blaming(definition, seconds), np.errstate(all="ignore"):
        given = definition(case, *(inputs.get(item.name) for item in case.operator.inputs))
        if not isinstance(given, Mapping):
            several = given if len(shapes) > 1 and isinstance(given, tuple | list) else [given]
            given = dict(zip(shapes, several, strict=False)) if len(several) == len(shapes) else {}
        if given.keys() != shapes.keys():
            raise ValueError(f"the definition must give {words.listed(shapes)}, as a tuple or a dict")
        return {name: _as_declared(case, name, np.asarray(given[name])) for name in shapes}


def _as_declared(case: Case, name: str, expected: Array) -> Array:
    if expected.shape != (shape := case.output_shapes[name]):
        output = "the output" if len(case.output_shapes) == 1 else name
        argument = "its Output's shape" if case.operator.outputs else "Operator(output_shape=lambda case: ...)"
        raise ValueError(
            f"the definition gives the shape {expected.shape}, but {output} has {shape}. "
            f"If the definition is right, state that shape with {argument}."
        )
    return expected.astype(numpy_dtype(case.dtype_of(name)), copy=False)
