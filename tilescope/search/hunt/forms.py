"""Other ranks and broadcasts of a case. These are only proposals: something must vouch that each is legal."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from tilescope.base.arithmetic import Shape
from tilescope.base.errors import Rejected
from tilescope.model.case import Case

_NEW_AXES = (3, 5, 7, 11)  # all different, so that none is linked to another by chance
_MOST_AXES = 5
_MATRIX = (6, 40)


def operands(case: Case) -> dict[str, Shape]:
    """A list of axes or of sizes, whose values the case states, is none."""
    return {name: shape for name, shape in case.inputs.items() if name not in case.values}


def equal_operands(case: Case) -> list[str]:
    """Those that have the first one's shape."""
    shapes = operands(case)
    return [name for name, shape in shapes.items() if shape == next(iter(shapes.values()))]


def other_ranks(case: Case) -> Iterator[Case]:
    """Leading axes are dropped from, or added to, each operand that starts as the first does."""
    shapes = operands(case)
    first = next(iter(shapes.values()), ())
    batched = {name: shape for name, shape in shapes.items() if len(shape) == len(first) and shape[:1] == first[:1]}
    added = [length for length in _NEW_AXES if length not in first]
    for rank in range(1, _MOST_AXES + 1) if first else ():
        lead, dropped = added[: max(0, rank - len(first))], max(0, len(first) - rank)
        if lead or dropped:
            yield from _with(case, {name: (*lead, *shape[dropped:]) for name, shape in batched.items()})


def broadcasts(case: Case) -> Iterator[Case]:
    """The last operand or the first is a row, a column or one number; or one is a row and the other a column."""
    if len(names := equal_operands(case)) < 2:
        return
    own = case.inputs[names[0]]
    full = own if len(own) > 1 and min(own) > 1 and len(set(own)) == len(own) else _MATRIX
    row, column, whole = (1, *full[1:]), (*full[:-1], 1), dict.fromkeys(names, full)
    for name in (names[-1], names[0]):
        for shape in (row, column, (1,), full[-1:]):
            yield from _with(case, whole | {name: shape})
    yield from _with(case, whole | {names[0]: column, names[-1]: row})


def infers_broadcast(case: Case) -> bool:
    """Whether the operator's own shape inference broadcasts this case's operands."""
    with suppress(Rejected, ValueError):
        if inferred := case.operator.results[0].inferred:
            return inferred(case) == np.broadcast_shapes(*operands(case).values())
    return False


def pattern_of(case: Case) -> str:
    """Such as `w=[1,n]`, and empty if no operand is broadcast."""
    shapes = operands(case)
    with suppress(ValueError):
        full = np.broadcast_shapes(*shapes.values())
        axes = {name: ",".join("n" if n > 1 else "1" for n in shape) for name, shape in shapes.items() if shape != full}
        return " ".join(f"{name}=[{lengths}]" for name, lengths in axes.items())
    return ""


def _with(case: Case, shapes: dict[str, Shape]) -> Iterator[Case]:
    with suppress(Rejected):
        yield case.replace(inputs=case.stated_inputs | shapes, outputs=None)
