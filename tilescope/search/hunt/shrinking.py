"""Makes a case as small as it can be while something still holds of it."""

import itertools
import math
from collections.abc import Callable, Iterator
from contextlib import suppress

from tilescope.base.errors import Rejected
from tilescope.model.case import Case, default_dtype
from tilescope.search.hunt.candidates import Bounds
from tilescope.search.variables import Variable, assign, is_accepted, shapes_of, with_shapes

_SMALL = 4  # every size up to this is tried, as faults come and go among them


def shrink(case: Case, holds: Callable[[Case], bool], bounds: Bounds) -> Case:
    """Move to each simpler case of which `holds` is true, until no single step leads to another."""
    tried: set[str] = set()

    def is_better(other: Case) -> bool:
        if str(other) in tried or _complexity(other) >= _complexity(case) or not bounds.hold(other):
            return False
        tried.add(str(other))
        return holds(other)

    while True:
        start, free = case, bounds.free_sizes(case)
        for size in sorted(free, key=lambda size: size.value_in(start)):
            while better := next(filter(is_better, _shorter(case, size)), None):
                case = better
        while better := next(filter(is_better, _rearranged(case, bounds)), None):
            case = better
        if case is start:
            return case


def _complexity(case: Case) -> tuple[int, ...]:
    shapes = shapes_of(case).values()
    axes = [size for shape in shapes for size in shape]
    defaults = {a.name: a.default(case.inputs) if callable(a.default) else a.default for a in case.operator.attrs}
    unusual = sum(case.attrs[name] != default for name, default in defaults.items())
    unusual += case.dtype != default_dtype(case.operator)
    return unusual, sum(map(math.prod, shapes)), len(axes), sum(size > 1 for size in axes)


def _shorter(case: Case, size: Variable) -> Iterator[Case]:
    value = size.value_in(case)
    cuts = [value >> shift for shift in range(1, value.bit_length())]
    # A remainder keeps the tail that a fault may need.
    remainders = [value % (1 << bits) for bits in range(3, value.bit_length(), 3)]
    for smaller in (*range(1, _SMALL + 1), *remainders, *(value - cut for cut in cuts)):
        if 0 < smaller < value:
            yield assign(case, {size: smaller})


def _rearranged(case: Case, bounds: Bounds) -> Iterator[Case]:
    """Steps that no single size can take: defaults, two sizes at once, and one axis fewer."""
    if (dtype := default_dtype(case.operator)) in bounds.dtypes:
        yield case.replace(dtype=dtype)
    for attr in case.operator.attrs:
        if attr.default is not None and attr.name not in bounds.attrs:
            yield with_shapes(case, {attr.name: None})
    long = {size: value for size in bounds.free_sizes(case) if (value := size.value_in(case)) > 1}
    for (one, first), (other, second) in itertools.permutations(long.items(), 2):
        yield assign(case, {one: first // 2, other: second // 2})
        if first * second <= bounds.max_axis:
            yield assign(case, {one: 1, other: first * second})
    for size in bounds.free_sizes(case):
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
