"""Changes worth trying. They are guesses from shapes and names; `sameness` finds out which do the same work."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, get_args

from tilescope.base import parse, words
from tilescope.base.arithmetic import BLOCK_BYTES, round_down, round_up
from tilescope.base.translation import phrase
from tilescope.model.case import Case, examples
from tilescope.model.declaration import Attr
from tilescope.search.advice.reshaping import AxisOrder, LayoutStyle, Padding, PaddingStyle, main_shape, reshaped

ChangeKind = Literal["edits", "cores", "ub", "attribute", "layout", "padding"]
_CORE_COUNTS = (1, 2, 3, 4, 6, 8, 10, 12, 16, 20, 24, 28, 32, 40, 48, 56, 64, 96, 128, 256, 512, 1024, 2048)
_FIRST_COUNTS = 3
_UB_SHARES = (1 / 2, 1 / 4, 3 / 4, 1 / 8, 1 / 16)
_FACTORS = (2, 4, 1 / 2, 16, 1 / 4, 256)
_MOST_AXES = 5  # counted from the last


@dataclass(frozen=True)
class Change:
    kind: ChangeKind
    words: str
    asks: str  # of the user
    apply: Callable[[Case], Case]  # also to a miniature of the case
    reshaping: AxisOrder | Padding | None = None
    attribute: str | None = None

    @property
    def rivalry(self) -> tuple[str, str | None]:
        """Of changes that are equal in this, only the best is offered."""
        return self.kind, self.attribute


DROP_EDITS = Change("edits", phrase("Drop the edits"), phrase("Run the tiling's own plan."), lambda case: case)


def changes_for(case: Case, promising: int) -> Iterator[Change]:
    """The likeliest come first, in case there is not time for all. `promising` is a count of cores."""
    counts = {*_CORE_COUNTS, promising}
    counts_by_promise = sorted((n for n in counts if n < case.cores), key=lambda n: abs(math.log(n / promising)))
    yield from map(_fewer_cores, counts_by_promise[:_FIRST_COUNTS])
    for attr in case.operator.attrs:
        yield from (_attribute(attr, value) for value in _other_values(attr, case))
    shape = main_shape(case)
    axes = [axis for axis in range(len(shape))[-_MOST_AXES:] if shape[axis] > 1]
    for axis in axes:
        if axis < len(shape) - 1:
            yield from _layouts(case, axis)
    block = BLOCK_BYTES // case.itemsize
    for axis in reversed(axes):
        if shape[axis] % block:
            yield from _paddings(case, axis, block)
    yield from map(_fewer_cores, counts_by_promise[_FIRST_COUNTS:])
    yield from (_smaller_ub(round_down(int(case.ub_bytes * share), 1024)) for share in _UB_SHARES)


def _on_same_chip(case: Case, **changes: Any) -> Case:
    """Unnamed, the chip would follow the budget: 40 cores of a 910B2 would become a 910B3."""
    return case.replace(soc=case.chip.name, **changes)


def _fewer_cores(count: int) -> Change:
    asks = phrase(
        "Cap the core count in the tiling, or limit the stream's vector cores (aclrtSetStreamResLimit). "
        "Tensors and results stay as they are."
    )
    return Change(
        "cores",
        phrase("Use at most {cores}", cores=words.count(count, "core")),
        asks,
        partial(_on_same_chip, cores=count),
    )


def _smaller_ub(n_bytes: int) -> Change:
    asks = phrase("Change the tiling so that it plans with this much UB. Tensors and results stay as they are.")
    told = phrase("Plan with a UB budget of {size}", size=words.size(n_bytes))
    return Change("ub", told, asks, partial(_on_same_chip, ub_bytes=n_bytes))


def _other_values(attr: Attr, case: Case) -> list[Any]:
    value = case.attrs.get(attr.name)
    if attr.on_device or value is None:
        return []
    values: list[Any] = [False, True] if attr.kind == "bool" else [*attr.choices]
    if attr.kind == "int":
        values = [example.attrs.get(attr.name) for example in examples(case.operator).values()]
        values += [attr.default, *(max(1, int(value * factor)) for factor in _FACTORS if value > 0)]
    return [other for other in dict.fromkeys(values) if other != value and isinstance(other, int | str)]


def _attribute(attr: Attr, value: Any) -> Change:
    return Change(
        "attribute",
        phrase("Set {name} to {value}", name=attr.name, value=parse.as_text(value)),
        words.sentences(phrase("Pass this value. It changes the tiling and not the result."), phrase(attr.help)),
        lambda case: case.replace(attrs=case.attrs | {attr.name: value}),
        attribute=attr.name,
    )


def _layouts(case: Case, axis: int) -> Iterator[Change]:
    main = main_shape(case)
    asks = phrase(
        "Have the operators before and after this one keep the tensors in that order. "
        "The time of a transposition is not counted, and can cost more than this saves."
    )
    order = (*range(axis), *range(axis + 1, len(main)), axis)
    formats = {
        name: "".join(value[place] for place in order)
        for name, value in case.attrs.items()
        if isinstance(value, str) and value.isupper() and len({*value}) == len(value) == len(main)
    }
    letters = "".join(_axis_name(case, place) for place in order)
    named = f" ({letters})" if len(letters) == len(order) else ""
    for style in get_args(LayoutStyle):
        layout = AxisOrder(order, style)
        told = phrase(
            "Put {axis} last{named}, as {shape}",
            axis=_axis_name(case, axis),
            named=named,
            shape=words.shape(layout.shape(main, main)),
        )
        yield Change("layout", told, asks, partial(reshaped, layout, formats), layout)


def _paddings(case: Case, axis: int, block: int) -> Iterator[Change]:
    size = main_shape(case)[axis]
    told = phrase(
        "Pad {axis} from {size:,} to {padded:,}, a whole number of 32-byte blocks",
        axis=_axis_name(case, axis),
        size=size,
        padded=round_up(size, block),
    )
    asks = phrase(
        "Allocate the tensors at that size, with zeros in the padding, and ignore the padding of the result. "
        "The time of a copy is not counted, and can cost more than this saves."
    )
    for style in get_args(PaddingStyle):
        padding = Padding(axis, block, style)
        yield Change("padding", told, asks, partial(reshaped, padding, {}), padding)


def _axis_name(case: Case, axis: int) -> str:
    names = case.axis_names
    return names[axis] if len(names) == len(main_shape(case)) else f"axis {axis}"
