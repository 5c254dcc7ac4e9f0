"""A user's file of values, and what it becomes in a case's dtype."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from tilescope.base import words
from tilescope.base.arithmetic import Array
from tilescope.base.dtypes import numpy_dtype
from tilescope.model.case import Case
from tilescope.values.inputs import from_npy, read_tensor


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
        wanted = case.shape_of(tensor), case.dtype_of(tensor)
        if wanted not in self._last:
            # NumPy has no bfloat16, so people save its bits as 16-bit integers.
            are_bits = wanted[1] == "bfloat16" and self.array.dtype.name in ("uint16", "int16")
            given = self.array.astype(np.uint16).view(numpy_dtype("bfloat16")) if are_bits else self.array
            values = read_tensor(tensor, given, case)
            as_bits = f"Its {self.array.dtype.name} values were read as the bits of bfloat16."
            self._last = {wanted: Fitted(values, as_bits if are_bits else _conversion(given.ravel(), values.ravel()))}
        return self._last[wanted]


def _conversion(given: Array, converted: Array) -> str:
    old, new = given.dtype.name, converted.dtype.name
    if old == new:
        return ""
    with np.errstate(all="ignore"):
        rounded = np.count_nonzero((converted.astype(given.dtype) != given) & np.isfinite(given))
    effect = f"rounds {rounded:,} of {words.count(given.size, 'value')}" if rounded else "changes no value"
    return f"It was converted from {old} to {new}, which {effect}."
