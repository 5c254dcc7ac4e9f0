"""Other arrangements of a case's tensors.

Which tensors must follow the main one depends on the operator: a broadcast input turns with it, and PReLU's weight
does not. So each arrangement comes in a few styles, and at most one of them will prove to do the same work.
"""

import math
from typing import Any, Literal, NamedTuple

import numpy as np

from tilescope.base.arithmetic import Array, Shape, round_up
from tilescope.model.case import Case

LayoutStyle = Literal["broadcast", "full rank", "folded"]
PaddingStyle = Literal["broadcast", "full rank", "same size"]


def shapes_of(case: Case) -> dict[str, Shape]:
    """The inputs' shapes; for an operator such as Fill, the attributes that stand in their place."""
    return case.inputs or {attr.name: case.attrs[attr.name] for attr in case.operator.attrs if attr.kind == "shape"}


def main_shape(case: Case) -> Shape:
    """What the inputs broadcast to, or else the largest of them."""
    shapes = [*shapes_of(case).values()]
    rank = max(map(len, shapes), default=0)
    whole = tuple(map(max, zip(*(_with_rank(shape, rank) for shape in shapes), strict=True)))
    return whole if whole == case.output_shape else max(shapes, key=math.prod, default=())


def _with_rank(shape: Shape, rank: int) -> Shape:
    return (1,) * (rank - len(shape)) + shape


class AxisOrder(NamedTuple):
    """The axes in another order. "folded" also joins all but the last into one."""

    order: tuple[int, ...]
    style: LayoutStyle

    def _turns(self, shape: Shape) -> bool:
        rank = len(self.order)
        return len(shape) == rank or (self.style == "broadcast" and len(shape) < rank and math.prod(shape) > 1)

    def shape(self, shape: Shape, main: Shape) -> Shape:
        if not self._turns(shape):
            return shape
        *others, last = (_with_rank(shape, len(self.order))[axis] for axis in self.order)
        return (math.prod(others), last) if self.style == "folded" else (*others, last)

    def values(self, values: Array, main: Shape) -> Array:
        if not self._turns(values.shape):
            return values
        turned = values.reshape(_with_rank(values.shape, len(self.order))).transpose(self.order)
        return np.ascontiguousarray(turned).reshape(self.shape(values.shape, main))

    def comparable(self, before: Array, after: Array, main: Shape) -> tuple[Array, Array]:
        """An output before and after the change, such that they are equal if the work is the same."""
        return self.values(before, main), after


class Padding(NamedTuple):
    """One axis filled with zeros up to a multiple of `block` elements."""

    axis: int
    block: int
    style: PaddingStyle

    def shape(self, shape: Shape, main: Shape) -> Shape:
        lacking = len(main) - len(shape)

        def grows(axis: int) -> bool:
            if lacking == 0 or self.style == "broadcast":
                return axis + lacking == self.axis
            return self.style == "same size"

        return tuple(
            round_up(size, self.block) if size == main[self.axis] and grows(axis) else size
            for axis, size in enumerate(shape)
        )

    def values(self, values: Array, main: Shape) -> Array:
        padded = np.zeros(self.shape(values.shape, main), values.dtype)
        padded[tuple(map(slice, values.shape))] = values
        return padded

    def comparable(self, before: Array, after: Array, main: Shape) -> tuple[Array, Array]:
        return before, after[tuple(map(slice, before.shape))] if after.ndim == before.ndim else after


def reshaped(reshaping: AxisOrder | Padding, attrs: dict[str, Any], case: Case) -> Case:
    main = main_shape(case)
    shapes, outputs = (
        {name: reshaping.shape(shape, main) for name, shape in some.items()} for some in (shapes_of(case), case.outputs)
    )
    if not case.inputs:
        return case.replace(attrs=case.attrs | attrs | shapes, outputs=outputs)
    return case.replace(inputs=case.stated_inputs | shapes, attrs=case.attrs | attrs, outputs=outputs)
