"""The cases that a hunt tries: an operator's examples, resized at random and then pushed up against a threshold."""

import math
import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from tilescope.base.arithmetic import BLOCK_BYTES
from tilescope.base.errors import OperatorError, Rejected
from tilescope.host.planning import plan
from tilescope.model.case import Case, examples
from tilescope.model.declaration import Attr, Operator
from tilescope.search.variables import Variable, assign, shapes_of, sizes

_MOST_MISSES = 2000  # draws in a row that give nothing new, before the bounds count as exhausted


@dataclass(frozen=True)
class Bounds:
    """Where a hunt may look."""

    platform: Mapping[str, Any]
    dtypes: Sequence[str]
    attrs: dict[str, Any]  # held fixed
    max_elements: int  # in any tensor
    max_axis: int

    def free_sizes(self, case: Case) -> list[Variable]:
        return [size for size in sizes(case) if not any(name in self.attrs for name, _ in size.places)]

    def hold(self, case: Case) -> bool:
        axes = [size for name, shape in shapes_of(case).items() if name not in self.attrs for size in shape]
        return max(axes, default=1) <= self.max_axis and elements_of(case) <= self.max_elements


def elements_of(case: Case) -> int:
    """Of the largest tensor."""
    try:
        return max(case.sizes.values())
    except Rejected:
        return max(map(math.prod, shapes_of(case).values()), default=1)


class Candidates:
    def __init__(self, operator: Operator, bounds: Bounds, seed: int) -> None:
        self._bounds, self._random = bounds, random.Random(seed)
        starts = [
            case.replace(**bounds.platform, attrs=case.attrs | bounds.attrs) for case in examples(operator).values()
        ]
        self._starts = [(case, bounds.free_sizes(case)) for case in starts]
        self._attrs = [attr for attr in operator.attrs if attr.kind != "shape" and attr.name not in bounds.attrs]
        self._by_branch: dict[object, tuple[Case, list[Variable]]] = {}
        self.refusal: Rejected | None = None  # the latest, to explain a hunt that could try nothing

    def __iter__(self) -> Iterator[Case]:
        seen: set[str] = set()
        misses = 0
        for case, free in self._draws():
            misses += 1
            if misses > _MOST_MISSES:
                return
            if str(case) not in seen and self._bounds.hold(case) and (branch := self._branch(case)):
                seen.add(str(case))
                misses = 0
                self._by_branch[branch[0]] = case, free
                yield case

    def _draws(self) -> Iterator[tuple[Case, list[Variable]]]:
        for case, free in self._starts:
            dtype = case.dtype if case.dtype in self._bounds.dtypes else self._bounds.dtypes[0]
            yield self._fitted(case.replace(dtype=dtype), free), free
        while True:
            # Each way through the tiling gets an equal share of the tries, however rarely chance takes it.
            reached = list(self._by_branch.values())
            case, free = self._random.choice(reached if reached and self._random.random() < 0.6 else self._starts)
            case = self._fitted(self._mutated(case, free), free)
            yield case, free
            if free and self._random.random() < 0.5:
                yield from ((side, free) for side in self._across_threshold(case, self._random.choice(free)))

    def _mutated(self, case: Case, free: list[Variable]) -> Case:
        draw = self._random
        share = draw.choice((0.3, 0.6, 1.0))
        values = {size: self._size(case, size) for size in free if draw.random() < share}
        attrs = {attr.name: draw.choice(self._values(attr, case)) for attr in self._attrs if draw.random() < 0.3}
        keeps_dtype = case.dtype in self._bounds.dtypes and draw.random() < 0.6
        dtype = case.dtype if keeps_dtype else draw.choice(self._bounds.dtypes)
        return assign(case.replace(dtype=dtype, attrs=case.attrs | attrs), values)

    def _values(self, attr: Attr, case: Case) -> list[Any]:
        """What examples of the same ranks use, as nothing declares which numbers make sense, and any unused choice."""
        used = [(_ranks(start), start.attrs[attr.name]) for start, _ in self._starts]
        choices: Sequence[object] = (False, True) if attr.kind == "bool" else attr.choices
        unused = [choice for choice in choices if all(choice != value for _, value in used)]
        return [value for ranks, value in used if ranks == _ranks(case)] + unused * 2

    def _size(self, case: Case, size: Variable) -> int:
        """Tiny, anywhere, or beside a number that tilings care about."""
        draw, most = self._random, min(self._bounds.max_axis, self._bounds.max_elements)
        anywhere = round(2 ** draw.uniform(0, math.log2(most)))
        if (kind := draw.random()) < 0.5:
            return draw.choice((1, draw.randint(1, 8), anywhere, anywhere, draw.randint(1, most)))
        if kind < 0.75:
            units = [case.cores, BLOCK_BYTES // case.itemsize, 1 << anywhere.bit_length() - 1, size.value_in(case)]
        else:
            units = _tiling_numbers(case) or [anywhere]
        multiple = draw.choice(units) * draw.choice((1, 1, 2, 3, case.cores))
        return max(1, min(most, multiple + draw.choice((-1, 0, 1, 1))))

    def _fitted(self, case: Case, free: list[Variable]) -> Case:
        case = assign(case, {size: max(1, min(size.value_in(case), self._bounds.max_axis)) for size in free})
        while (excess := elements_of(case) // (self._bounds.max_elements + 1)) and (
            long := [size for size in free if size.value_in(case) > 1]
        ):
            size = self._random.choice(long)
            case = assign(case, {size: max(1, size.value_in(case) // (excess + 1))})
        return case

    def _across_threshold(self, case: Case, size: Variable) -> list[Case]:
        """Two neighbours along one axis between which the tiling changes its mind, if there are any."""
        low, high = sorted((size.value_in(case), self._size(case, size)))
        branch = self._branch(assign(case, {size: low}))
        if branch == self._branch(assign(case, {size: high})):
            return []
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (middle, high) if self._branch(assign(case, {size: middle})) == branch else (low, middle)
        return [assign(case, {size: value}) for value in (low, high)]

    def _branch(self, case: Case) -> tuple[object, int] | None:
        """The way that the tiling takes, and its block count. None for a refusal; a crash is worth a try."""
        try:
            made = plan(case)
        except OperatorError:
            return "crash", 0
        except Rejected as refusal:
            self.refusal = refusal
            return None
        answers = tuple(decision.answer for decision in made.decisions if decision.answer in ("yes", "no"))
        return (made.tiling_key, made.mode, answers), made.block_dim


def _ranks(case: Case) -> list[int]:
    return [len(shape) for shape in shapes_of(case).values()]


def _tiling_numbers(case: Case) -> list[int]:
    """A plan's own tile lengths and shares, which is where its tails begin."""
    try:
        return [value for value in plan(case).tiling.values() if type(value) is int and value > 1]
    except Rejected:
        return []
