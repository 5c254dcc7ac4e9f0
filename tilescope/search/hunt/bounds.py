"""Where a hunt may look."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from tilescope.base.errors import Rejected
from tilescope.model.case import Case
from tilescope.search.variables import shapes_of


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
