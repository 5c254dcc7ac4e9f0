"""Makes a case as small as it can be while something still holds of it."""

import itertools
import math
from collections.abc import Callable, Iterator
from contextlib import suppress

from tilescope.base.errors import Rejected
from tilescope.model.case import Case, default_dtype
from tilescope.search.hunt import choices
from tilescope.search.hunt.bounds import elements_of, length_past
from tilescope.search.hunt.starts import Start
from tilescope.search.variables import Variable, assign, is_accepted, shapes_of, with_shapes

_SMALL = 4  # every size up to this is tried, as faults come and go among them
_LARGE = 2**22  # elements, past which a kernel that is run gets only a few tries
# Where elements, or their bytes, stop fitting 32 bits. A run with values would be slow just below the second.
_LANDMARKS = (2**22, 2**27, 2**28, 2**29, 2**30, 2**31, 2**32)


def shrink(case: Case, holds: Callable[[Case], bool], start: Start) -> Case:
    """Move to each simpler case of which `holds` is true, until no single step leads to another."""
    tried: set[str] = set()

    def is_better(other: Case) -> bool:
        if str(other) in tried or _complexity(other, start) >= _complexity(case, start):
            return False
        tried.add(str(other))
        return start.bounds.hold(other) and (start.is_declared or _has_elements(other)) and holds(other)

    while True:
        before = case
        while elements_of(case) > _LARGE and (better := next(filter(is_better, _landmarks(case, start)), None)):
            case = better
        is_costly = case.operator.is_recorded and elements_of(case) > _LARGE
        for size in [] if is_costly else sorted(start.free_in(case), key=lambda size: size.value_in(case)):
            while better := next(filter(is_better, _shorter(case, size)), None):
                case = better
        while better := next(filter(is_better, _rearranged(case, start, is_costly)), None):
            case = better
        if case is before:
            return case


def _has_elements(case: Case) -> bool:
    with suppress(Rejected):
        return min(case.sizes.values()) > 0
    return True


def _complexity(case: Case, start: Start) -> tuple[int, ...]:
    shapes = (shapes_of(case) | case.outputs).values()
    axes = [size for shape in shapes for size in shape]
    defaults = {a.name: a.default(case.inputs) if callable(a.default) else a.default for a in case.operator.attrs}
    unusual = sum(case.attrs[name] != default for name, default in defaults.items())
    unusual += (case.dtype != default_dtype(case.operator)) + len(case.dtypes)
    moved = [name for name, value in case.attrs.items() if value not in (defaults[name], start.case.attrs[name])]
    invented = sum(attr.kind == "int" for attr in choices.free_attrs(start) if attr.name in moved)
    return invented, unusual, sum(map(math.prod, shapes)), len(axes), sum(size > 1 for size in axes)


def _landmarks(case: Case, start: Start) -> Iterator[Case]:
    """At each power of two and just past it, with the other axes at their least and then as they are."""
    free = sorted(start.free_in(case), key=lambda size: size.value_in(case))
    for base in [assign(case, dict.fromkeys(free, 1)), case] if free else []:
        for elements in (0, 2**16, *_LANDMARKS):
            for past in (elements - 1, elements):
                yield assign(base, {free[-1]: max(1, length_past(base, free[-1], max(0, past)))})


def _shorter(case: Case, size: Variable) -> Iterator[Case]:
    value = size.value_in(case)
    cuts = [value >> shift for shift in range(1, value.bit_length())]
    # A remainder keeps the tail that a fault may need.
    remainders = [value % (1 << bits) for bits in range(3, value.bit_length(), 3)]
    for smaller in (*range(1, _SMALL + 1), *remainders, *(value - cut for cut in cuts)):
        if 0 < smaller < value:
            yield assign(case, {size: smaller})


def _rearranged(case: Case, start: Start, is_costly: bool) -> Iterator[Case]:
    """Steps that no single size can take: defaults, two sizes at once, and one axis fewer."""
    bounds, free = start.bounds, start.free_in(case)
    if (dtype := default_dtype(case.operator)) in bounds.dtypes:
        with suppress(Rejected):
            yield choices.retyped(case, dtype, {})
    for attr in case.operator.attrs if start.is_declared else ():
        if attr.default is not None and attr.name not in bounds.attrs:
            yield with_shapes(case, {attr.name: None})
    for attr in choices.free_attrs(start):
        if attr.kind == "int" or not start.is_declared:
            yield with_shapes(case, {attr.name: start.case.attrs[attr.name]})
    long = {size: value for size in free if (value := size.value_in(case)) > 1 and not is_costly}
    for (one, first), (other, second) in itertools.permutations(long.items(), 2):
        yield assign(case, {one: first // 2, other: second // 2})
        if first * second <= bounds.max_axis:
            yield assign(case, {one: 1, other: first * second})
    for size in free if start.is_declared else ():  # an OpDef does not say which ranks are legal
        if size.value_in(case) == 1:
            yield from _without(case, size)


def _without(case: Case, size: Variable) -> Iterator[Case]:
    shapes = {
        name: [length for axis, length in enumerate(shape) if (name, axis) not in size.places]
        for name, shape in shapes_of(case).items()
    }
    with suppress(Rejected):
        if all(shapes[name] for name, _ in size.places):
            fewer = with_shapes(case, shapes | dict.fromkeys(size.followers))
            if is_accepted(fewer):  # or a tiling that crashes on a rank that it never promised would pass for the bug
                yield fewer
