"""A definition as the specification: it says which cases are legal, and what shapes their outputs have."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial

from tilescope.base import limits, words
from tilescope.base.arithmetic import Shape
from tilescope.base.blame import blamed, place_of
from tilescope.base.errors import BadInput, OperatorError, Rejected, TooLarge, Undefined
from tilescope.model.case import Case
from tilescope.model.declaration import Operator
from tilescope.model.diagnostics import Finding
from tilescope.model.tensors import Output
from tilescope.values.inputs import Inputs
from tilescope.values.probes import FIRST_PROBE
from tilescope.verify.definition import results_of

_TRIED_ELEMENTS = 2**22  # past this, the definition is first tried on a smaller case of the same form
_SHORT_AXIS = 8
_MISTAKES = (NameError, ImportError, SyntaxError, SystemExit)  # these are no refusal of a case


def specified(operator: Operator) -> Operator:
    """The operator, with its definition in charge of cases and of the shapes that nobody has stated."""
    shapes_of = lru_cache(maxsize=256)(partial(_defined_shapes, operator))

    def shape(item: Output, case: Case) -> Shape | None:
        return shapes_of(case.replace(outputs=_listed_outputs(case))).get(item.name)

    def admit(case: Case) -> None:
        defined = shapes_of(case.replace(outputs=_listed_outputs(case)))
        for name, stated in case.outputs.items():
            if name in defined and math.prod(stated) != math.prod(defined[name]):
                told = f"The definition gives {name} the shape {words.shape(defined[name])}, not {words.shape(stated)}."
                raise Undefined(told, name)

    outputs = [replace(item, shape=partial(shape, item)) if item.inferred else item for item in operator.outputs]
    return operator.but(outputs=outputs, admit=admit)


def _listed_outputs(case: Case) -> dict[str, Shape]:
    """The stated shapes matter to the definition only in that they say how long a list of outputs is."""
    listed = [item.name for item in case.operator.results if item.optional]
    return {name: shape for name, shape in case.outputs.items() if name in listed}


def _defined_shapes(operator: Operator, case: Case) -> dict[str, Shape]:
    own, largest = _own_shapes(operator, case), max(map(math.prod, case.inputs.values()), default=0)
    if largest > _TRIED_ELEMENTS:
        with suppress(Rejected):
            if _defined_shapes(operator, small := _shrunk(case)) == _own_shapes(operator, small):
                return own
    if largest > limits.SIMULATED_ELEMENTS:
        raise TooLarge("The definition gives the outputs' shapes, and this case is too large to run it on.")
    shown = case.with_output_shapes(own)  # a definition may ask for them
    try:
        results = results_of(shown, Inputs(shown, FIRST_PROBE).whole(repeating=True))
    except OperatorError as error:
        if error.__cause__ is None or isinstance(error.__cause__, _MISTAKES):
            raise
        cause = blamed(error.__cause__, place_of(case.operator.definition), hints={})
        raise Undefined(f"The definition refuses this case. {cause}") from None
    # One number is one number, whether the host calls it [] or [1].
    return {name: own[name] if got.size == math.prod(own[name]) == 1 else got.shape for name, got in results.items()}


def _own_shapes(operator: Operator, case: Case) -> dict[str, Shape]:
    """As the operator would have them with no definition. A scalar stands for one that it does not know."""
    shapes: dict[str, Shape] = {}
    for item in operator.results:
        try:
            shape = case.inputs.get(item.name) or (item.shape(case.with_output_shapes(shapes)) if item.shape else ())
        except BadInput:
            shape = ()
        shapes |= {} if shape is None else {item.name: tuple(shape)}
    return shapes


def _shrunk(case: Case) -> Case:
    """Axes that are equal stay so, and so do those that are not."""
    long = sorted({length for shape in case.inputs.values() for length in shape if length > _SHORT_AXIS})
    short = {length: _SHORT_AXIS + 1 + place for place, length in enumerate(long)}
    inputs = {name: [short.get(length, length) for length in shape] for name, shape in case.inputs.items()}
    if max(map(math.prod, inputs.values())) > _TRIED_ELEMENTS:
        raise TooLarge("The case has too many axes to shrink.")
    return case.replace(inputs=case.stated_inputs | inputs)


def inference_findings(case: Case) -> Iterator[Finding]:
    """Where InferShape disagrees with the definition."""
    for item in case.operator.results if case.operator.admit else ():
        with suppress(Rejected):
            own, right = item.inferred(case) if item.inferred else None, case.output_shapes.get(item.name)
            if own is not None and right is not None and own != right and item.name not in case.outputs:
                ours, theirs = words.shape(own), words.shape(right)
                message = f"InferShape gives {item.name} the shape {ours}, and the definition {theirs}."
                yield Finding.of("wrong_inferred_shape", message, 1, "outputs", tensor=item.name)
