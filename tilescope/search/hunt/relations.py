"""The sizes that may vary where nothing declares how an operator's shapes relate, as in an OpDef.

A tiling often takes shapes that its caller would never pass, so its consent is no evidence. One sound case is all
that is known, and whatever might be a relation in it is kept.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from tilescope.base.errors import Rejected
from tilescope.model.case import Case
from tilescope.search.variables import SizeAt, Variable, assign, numbers_of, shapes_of

_NAMES_AXES = re.compile(r"(^|_)(axis|axes|dims?|d)\d?$|perm", re.I)
_IS_A_CODE = re.compile(r"type|mode|format|reduc|algo|flag|keep|seed|^n$|^num_(split|tensor|input|output)", re.I)
_LONGEST_LIST = 4  # of axes or sizes, whose length an axis may have by chance


def names_axes(name: str) -> bool:
    return bool(_NAMES_AXES.search(name)) and not is_a_code(name)


def is_a_code(name: str) -> bool:
    """Whether an integer of this name picks among a few things or counts tensors, so that others mean nothing."""
    return bool(_IS_A_CODE.search(name))


def is_a_position(name: str) -> bool:
    """Such as the end of a slice, which is legal only in step with others."""
    return bool(re.search(r"begin|start|end|stop|offset|index", name, re.I))


def alike_tensors(case: Case) -> list[str]:
    """The inputs and stated outputs that have the outputs' one shape, if every other tensor is a single number."""
    with suppress(Rejected):
        shapes = set(case.output_shapes.values())
        alike = [name for name, shape in case.inputs.items() if shape in shapes and name not in case.values]
        others = [name for name in case.inputs if name not in alike]
        if len(shapes) == 1 and alike and all(case.sizes[name] == 1 for name in others):
            return [*alike, *(name for name in case.outputs if name not in alike)]
    return []


def along_each_axis(case: Case, tensors: list[str]) -> list[Variable]:
    """But an axis of 1 may be one that is reduced, where the outputs' shapes are stated."""
    axes = [axis for axis, length in enumerate(case.shape_of(tensors[0])) if length > 1 or not case.outputs]
    return [_size([(name, axis) for name in tensors]) for axis in axes]


def valued_operands(case: Case) -> list[str]:
    """The inputs whose values are stated though the tiling does not read them, and that share another's axis."""
    others = [shape for name, shape in (case.inputs | case.outputs).items() if name not in case.values]
    lengths = {length for shape in others for length in shape if length > _LONGEST_LIST}
    named = [item.name for item in case.operator.inputs if item.name in case.values and not item.on_host]
    return [
        name
        for name in named
        if case.sizes[name] > 1 and (case.inputs[name] in others or lengths & {*case.inputs[name]})
    ]


def related_sizes(case: Case) -> list[Variable]:
    """Equal numbers move together, and a 1 stays, since it may be broadcast."""
    counts, tensors = _counts(case), _tensors(case)
    sizes = [size for size in _equal_numbers(case) if not _moves_another_axis(case, size)]
    if _has_unexplained_axis(case, sizes, tensors):
        shared = {name for name, shape in tensors.items() if math.prod(shape) > 1}
        sizes = [size for size in sizes if shared <= {name for name, _ in size.places}]
    if case.outputs and any(len(numbers) > 1 for numbers in counts.values()):
        # Windows and pads make an output's axes by sums and products, so only a batch is equal by more than chance.
        sizes = [size for size in sizes if {axis for _, axis in size.places} == {0}]
    return _with_room(case, sizes)


def input_sizes(case: Case) -> list[Variable]:
    """The sizes that no stated output has, though one may follow them in another way."""
    sizes = _equal_numbers(case) if case.outputs else []
    return _with_room(case, [size for size in sizes if all(name in case.inputs for name, _ in size.places)])


def _tensors(case: Case) -> dict[str, tuple[int, ...]]:
    return {name: shape for name, shape in (shapes_of(case) | case.outputs).items() if name not in case.values}


def _equal_numbers(case: Case) -> list[Variable]:
    counts, tensors = _counts(case), _tensors(case)
    groups: dict[int, list[SizeAt]] = defaultdict(list)
    for name, numbers in (tensors | counts).items():
        for axis, number in enumerate(numbers):
            groups[number].append((name, axis))
    held = {total(numbers) for numbers in counts.values() if len(numbers) > 1 for total in (sum, math.prod)}
    held |= {1, *(length for name in valued_operands(case) for length in case.inputs[name])}
    return [
        _size(places)
        for number, places in groups.items()
        if number > 0 and number not in held and places[0][0] in tensors
    ]


def _with_room(case: Case, sizes: list[Variable]) -> list[Variable]:
    moving = {place for size in sizes for place in size.places}
    held = [
        [n for axis, n in enumerate(numbers) if (name, axis) not in moving] for name, numbers in _counts(case).items()
    ]
    # A window, a slice or a k that stays as it is needs room along any axis.
    reach = math.prod(1 + max(map(abs, numbers), default=0) for numbers in held) - 1
    return [replace(size, least=max(1, min(size.value_in(case), reach))) for size in sizes]


def _size(places: list[SizeAt]) -> Variable:
    return Variable("{}[{}]".format(*places[0]), "size", places=tuple(places), names_outputs=True)


def _counts(case: Case) -> dict[str, tuple[int, ...]]:
    """The attributes and stated values that may be lengths or positions."""
    tensors = shapes_of(case) | case.outputs
    return {
        name: numbers
        for name, numbers in numbers_of(case).items()
        if name not in tensors and not names_axes(name.rpartition(":")[2]) and not is_a_code(name)
    }


def _moves_another_axis(case: Case, size: Variable) -> bool:
    """Whether a stated output has this length only by chance: at another axis than an input of its rank."""
    for output, shape in case.outputs.items():
        axes = {axis for name, axis in size.places if name == output}
        for name in (name for name, other in case.inputs.items() if len(other) == len(shape)):
            theirs = {axis for owner, axis in size.places if owner == name}
            if axes and theirs and axes != theirs and sorted(case.inputs[name]) != sorted(shape):
                return True
    return False


def _has_unexplained_axis(case: Case, sizes: list[Variable], tensors: dict[str, tuple[int, ...]]) -> bool:
    """Such as the sum of two inputs' axes in a stated output, or half of one input's axis in another input."""
    first = next(iter(tensors), "")
    explained = set(_explained(case, sizes, first))
    places = [(name, axis) for name, shape in tensors.items() for axis, length in enumerate(shape) if length > 1]
    return any(place not in explained and place[0] != first for place in places)


def _explained(case: Case, sizes: list[Variable], first: str) -> Iterator[SizeAt]:
    for size in sizes:
        owners = {name for name, _ in size.places}
        if first in owners or len(owners) > 1 or (not case.outputs and _is_inferred_from(case, size)):
            yield from size.places


def _is_inferred_from(case: Case, size: Variable) -> bool:
    with suppress(Rejected):
        return assign(case, {size: 2 * size.value_in(case)}).output_shapes != case.output_shapes
    return False
