"""A user's file of values, and what it becomes in a case's dtype."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from tilescope.base import words
from tilescope.base.arithmetic import Array
from tilescope.base.errors import BadInput
from tilescope.model.case import Case
from tilescope.values.inputs import from_npy, read_data


class Fitted(NamedTuple):
    values: Array
    notice: str  # of a conversion, or empty


@dataclass
class Upload:
    name: str
    array: Array
    _last: dict[object, Fitted] = field(default_factory=dict)

    @classmethod
    def read(cls, name: str, content: bytes) -> "Upload":
        return cls(name, from_npy(content))

    def fitted(self, case: Case, tensor: str) -> Fitted:
        """Raises BadInput for another shape, and for values that the dtype cannot hold."""
        wanted = case.inputs[tensor], case.dtype_of(tensor)
        if wanted not in self._last:
            values = read_data(case, {tensor: self.array})[tensor]
            self._last = {wanted: Fitted(values, _conversion(self.array.reshape(-1), values.reshape(-1)))}
        return self._last[wanted]


def _conversion(given: Array, converted: Array) -> str:
    old, new = given.dtype.name, converted.dtype.name
    if old == new:
        return ""
    with np.errstate(all="ignore"):
        if overflowing := np.count_nonzero(np.isfinite(given) & ~np.isfinite(converted)):
            raise BadInput(
                f"{overflowing:,} of its {words.count(given.size, 'value')} would overflow {new} and become "
                "infinite. Scale them down, or give the case a wider dtype.",
                "data",
            )
        rounded = np.count_nonzero((converted.astype(given.dtype) != given) & np.isfinite(given))
    effect = f"rounds {rounded:,} of {words.count(given.size, 'value')}" if rounded else "changes no value"
    return f"It was converted from {old} to {new}, which {effect}."
