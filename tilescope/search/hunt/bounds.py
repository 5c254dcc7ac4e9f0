"""Where a hunt may look, and how large a case is."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from tilescope.base.arithmetic import round_up
from tilescope.base.errors import Rejected
from tilescope.base.limits import SIMULATED_ELEMENTS
from tilescope.model.case import Case
from tilescope.search.variables import Variable, assign, shapes_of


@dataclass(frozen=True)
class Bounds:
    platform: Mapping[str, Any]
    dtypes: Sequence[str]
    attrs: dict[str, Any]  # held fixed
    usual_elements: int  # in any tensor, but for the few cases that look for overflow
    max_elements: int
    max_axis: int

    def hold(self, case: Case) -> bool:
        axes = [size for name, shape in shapes_of(case).items() if name not in self.attrs for size in shape]
        return max(axes, default=1) <= self.max_axis and elements_of(case) <= self.max_elements


def elements_of(case: Case) -> int:
    """Of the largest tensor."""
    try:
        return max(case.sizes.values())
    except Rejected:
        return max(map(math.prod, shapes_of(case).values()), default=1)


def times_over(case: Case, elements: int) -> int:
    """How often the largest tensor holds more than so many. An input that does spares working out the outputs."""
    return max(map(math.prod, case.inputs.values()), default=0) // (elements + 1) or elements_of(case) // (elements + 1)


def is_huge(case: Case) -> bool:
    """Too large for values. A fault that needs such a size comes of a number that is too narrow."""
    return elements_of(case) > SIMULATED_ELEMENTS


def length_past(case: Case, size: Variable, elements: int) -> int:
    """The least length at which a tensor that has this size as an axis has more than so many elements."""
    shapes = case.inputs | case.outputs
    lengths = [elements + 1]
    for name in {name for name, _ in size.places} & shapes.keys():
        others = [length for axis, length in enumerate(shapes[name]) if (name, axis) not in size.places]
        power = len(shapes[name]) - len(others)
        lengths.append(int((elements // max(1, math.prod(others))) ** (1 / power)) + 1)
    return min(lengths)


def grown(case: Case, size: Variable, elements: int) -> Case:
    """By a whole multiple of the axis, so that what divided it still does."""
    return assign(case, {size: round_up(length_past(case, size, elements), max(1, size.value_in(case)))})
