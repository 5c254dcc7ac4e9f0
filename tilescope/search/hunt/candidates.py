"""The cases that a hunt tries: its starting cases, resized at random and then pushed up against a threshold."""

import itertools
import math
import random
from collections.abc import Iterator, Sequence
from contextlib import suppress

from tilescope.base.arithmetic import BLOCK_BYTES
from tilescope.base.dtypes import ITEMSIZE
from tilescope.base.errors import HostDied, OperatorError, Rejected
from tilescope.host.planning import plan
from tilescope.model.case import Case
from tilescope.model.registry import is_built_in
from tilescope.search.hunt import choices
from tilescope.search.hunt.bounds import Bounds, elements_of, grown, length_past, times_over
from tilescope.search.hunt.starts import Start
from tilescope.search.variables import Variable, assign

Draw = tuple[Case, Start]
WIDTHS = (2**31, 2**32)  # the first sizes that an int32 and a uint32 cannot hold
_MOST_MISSES = 2000  # draws in a row that give nothing new, before the bounds count as exhausted
# A kernel that is run costs what it moves, so most of its cases are small. These are the most elements of each.
_RUN_ELEMENTS = (2**7, 2**9, 2**11, 2**11, 2**13, 2**13, 2**15, 2**16, 2**16, 2**18, 2**20, 2**22)
_SMALL_ELEMENTS = 1000
_FIRST_VALUES = 6  # of each attribute
_FIRST_HUGE, _HUGE_EVERY, _HUGE_RUN_EVERY = 10, 15, 150  # draws


class Candidates:
    def __init__(self, starts: Sequence[Start], bounds: Bounds, seed: int) -> None:
        self.starts, self._bounds, self._random = starts, bounds, random.Random(seed)
        operator = starts[0].case.operator
        self._is_recorded = operator.is_recorded
        # Recorded cases have covered the built-in operators' attributes.
        self._invents = self._is_recorded or not is_built_in(operator)
        self._attrs = {start: choices.free_attrs(start) for start in starts}
        self._by_branch: dict[object, Draw] = {}
        self._seen: set[str] = set()
        self._taken: set[str] = set()  # dtypes
        self._affordable = self._most = min(bounds.usual_elements, _RUN_ELEMENTS[-1] if self._is_recorded else 2**62)
        self.refusal: Rejected | None = None  # the latest, to explain a hunt that could try nothing
        self.refused: dict[str, Rejected] = {}  # and the latest in each dtype

    def __iter__(self) -> Iterator[Draw]:
        misses = 0
        for case, start in self._draws():
            misses += 1
            case = assign(case, start.shapes.held) if start.shapes.held else case
            if misses > _MOST_MISSES:
                return
            if str(case) not in self._seen and self._bounds.hold(case) and (branch := self._branch(case)):
                self._seen.add(str(case))
                misses = 0
                self._taken.add(case.dtype)
                if elements_of(case) <= self._bounds.usual_elements:
                    self._by_branch[branch[0], start.is_other_form and start] = case, start
                yield case, start

    def stay_under(self, elements: int) -> None:
        """A case of this size has cost too much."""
        self._affordable = min(self._affordable, max(elements // 2, _RUN_ELEMENTS[0]))

    def _draws(self) -> Iterator[Draw]:
        yield from self._first_draws()
        first = min(len(self._seen), _FIRST_HUGE) if self._invents else 0
        starts = [(start.case, start) for start in self.starts]
        for number in itertools.count(first):
            # Each way through the tiling gets an equal share of the tries, however rarely chance takes it.
            reached = list(self._by_branch.values())
            case, start = self._random.choice(reached if reached and self._random.random() < 0.6 else starts)
            if self._is_recorded:
                self._most = min(self._affordable, self._random.choice(_RUN_ELEMENTS[: 4 + number // 2]))
            case = self._fitted(self._mutated(case, start), start.free, self._most)
            yield case, start
            if start.free and self._random.random() < 0.5:
                sides = self._across_threshold(case, self._random.choice(start.free))
                yield from ((side, start) for side in sides if not self._is_recorded or elements_of(side) <= self._most)
            if not self._invents:
                continue
            if number == _FIRST_HUGE:
                yield from self._huge(self._narrowest(self.starts[0]), self.starts[0])
            elif number > _FIRST_HUGE and number % (_HUGE_RUN_EVERY if self._is_recorded else _HUGE_EVERY) == 0:
                yield from self._huge(case, start)

    def _first_draws(self) -> Iterator[Draw]:
        """The user's own cases, and then every dtype and each start: small ones first, if the kernel is run."""
        starts = [(self._within_dtypes(start.case), start) for start in self.starts]
        given = [(case, start) for case, start in starts if start.given and self._bounds.hold(case)]
        yield from given
        small, most = min(self._most, _SMALL_ELEMENTS), self._most
        fitted = [(self._fitted(case, start.free, small), start) for case, start in starts] if self._is_recorded else []
        odd = [(_with_odd_sizes(case, start.free), start) for case, start in fitted[:1]]
        for dtype in sorted(self._bounds.dtypes, key=lambda one: one != starts[0][0].dtype) if self._invents else ():
            yield from self._in_dtype(dtype, [*odd, *fitted, *starts])
        yield from self._each_attribute(*fitted[0]) if fitted else ()
        yield from fitted
        usual = [(case, start) for case, start in starts if not start.is_other_form]
        yield from ((self._fitted(case, start.free, most), start) for case, start in usual)
        for dtype in self._bounds.dtypes:
            yield from self._in_dtype(dtype, starts)

    def _each_attribute(self, case: Case, start: Start) -> Iterator[Draw]:
        """A few other values of each, since one may well have code of its own. Later draws combine them."""
        for attr in self._attrs[start]:
            values = [*choices.known_values(attr, case, [start]), *choices.made_up_values(attr, start)]
            others = (case.replace(attrs=case.attrs | {attr.name: value}) for value in dict.fromkeys(values))
            yield from itertools.islice(((other, start) for other in others if self._branch(other)), _FIRST_VALUES)

    def _in_dtype(self, dtype: str, draws: Sequence[Draw]) -> Iterator[Draw]:
        """The first of these that the tiling takes in a dtype, if it has taken none yet."""
        if dtype not in self._taken:
            retyped = (
                (self._fitted(self._retyped(case, dtype), start.free, self._most), start) for case, start in draws
            )
            yield from itertools.islice((draw for draw in retyped if self._branch(draw[0])), 1)

    def _within_dtypes(self, case: Case) -> Case:
        return case if case.dtype in self._bounds.dtypes else self._retyped(case, self._bounds.dtypes[0])

    def _narrowest(self, start: Start) -> Case:
        """In the smallest dtype that the tiling has taken, whose tiles hold the most, so that there are fewest."""
        taken = [case.dtype for case, _ in self._by_branch.values()] or self._bounds.dtypes
        narrow = self._retyped(start.case, min(taken, key=ITEMSIZE.__getitem__))
        return narrow if self._branch(narrow) or start.case.dtype not in self._bounds.dtypes else start.case

    def _huge(self, case: Case, start: Start) -> Iterator[Draw]:
        """So large that the last block begins just past each 32-bit width. Wrapped, it then meets the first block."""
        if self._bounds.max_elements <= WIDTHS[0] or not start.free:
            return
        for width in reversed(WIDTHS):  # the wider overflows both, should time run out after it
            for size in self._random.sample(start.free, len(start.free)):
                _, blocks = self._branch(grown(case, size, 2**26)) or (None, 1)
                # With just one share more, a block's share would pass for the whole size, wrapped.
                huge = grown(case, size, width + 5 * width // (4 * (blocks - 1)) if blocks > 1 else width)
                if elements_of(huge) > width and self._bounds.hold(huge) and self._branch(huge):
                    yield huge, start
                    break

    def _mutated(self, case: Case, start: Start) -> Case:
        draw = self._random
        share = draw.choice((0.3, 0.6, 1.0))
        values = {size: self._size(case, size) for size in start.free if draw.random() < share}
        attrs = {}
        for attr in self._attrs[start]:
            if draw.random() < 0.3:
                known = choices.known_values(attr, case, self.starts if start.is_declared or start.alike else [start])
                made_up = choices.made_up_values(attr, start) if self._invents else []
                attrs[attr.name] = draw.choice(made_up if made_up and draw.random() < 0.5 else known)
        keeps_dtype = case.dtype in self._bounds.dtypes and draw.random() < 0.6
        if not keeps_dtype:
            case = self._retyped(case, draw.choice(self._bounds.dtypes))
        return assign(case.replace(attrs=case.attrs | attrs) if attrs else case, values)

    def _retyped(self, case: Case, dtype: str) -> Case:
        with suppress(Rejected):
            return choices.retyped(case, dtype, choices.drawn_dtypes(case, dtype, self._random))
        return case

    def _size(self, case: Case, size: Variable) -> int:
        """Tiny, anywhere, or beside a number that tilings care about."""
        draw, most = self._random, min(self._bounds.max_axis, self._most)
        anywhere = round(2 ** draw.uniform(0, math.log2(most)))
        if (kind := draw.random()) < 0.5:
            return draw.choice((1, draw.randint(1, 8), anywhere, anywhere, draw.randint(1, most)))
        if kind < 0.75:
            units = [case.cores, BLOCK_BYTES // case.itemsize, 1 << anywhere.bit_length() - 1, size.value_in(case)]
        else:
            units = _tiling_numbers(case) or [anywhere]
        multiple = draw.choice(units) * draw.choice((1, 1, 2, 3, case.cores))
        return max(1, min(most, multiple + draw.choice((-1, 0, 1, 1))))

    def _fitted(self, case: Case, free: list[Variable], most: int) -> Case:
        case = assign(case, {size: max(1, min(size.value_in(case), self._bounds.max_axis)) for size in free})
        while (excess := times_over(case, most)) and (
            long := [size for size in free if size.value_in(case) > (size.least or 1)]
        ):
            size = self._random.choice(long)
            case = assign(case, {size: max(1, size.value_in(case) // (excess + 1))})
        return case

    def _across_threshold(self, case: Case, size: Variable) -> list[Case]:
        """Two neighbours along one axis between which the tiling changes its mind, if there are any."""
        low, high = sorted((size.value_in(case), self._size(case, size)))
        if self._is_recorded:
            high = max(low, min(high, length_past(case, size, self._most) - 1))
        branch = self._branch(assign(case, {size: low}))
        if branch == self._branch(assign(case, {size: high})):
            return []
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (middle, high) if self._branch(assign(case, {size: middle})) == branch else (low, middle)
        sides = [assign(case, {size: value}) for value in (low, high)]
        return [side for side in sides if elements_of(side) <= self._bounds.usual_elements]

    def _branch(self, case: Case) -> tuple[object, int] | None:
        """The way that the tiling takes, and its block count. None for a refusal; a crash is worth a try."""
        try:
            made = plan(case)
            if self._invents and min(case.sizes.values()) < 1:
                return None
        except (OperatorError, HostDied):
            return "crash", 0
        except Rejected as refusal:
            self.refusal = refusal
            self.refused[case.dtype] = refusal
            return None
        answers = tuple(decision.answer for decision in made.decisions if decision.answer in ("yes", "no"))
        return (made.tiling_key, made.mode, answers), made.block_dim


def _with_odd_sizes(case: Case, free: Sequence[Variable]) -> Case:
    """Examples mostly fill whole blocks, and faults mostly lie in tails."""
    return assign(case, {size: max(1, size.value_in(case) - 1) | 1 for size in free})


def _tiling_numbers(case: Case) -> list[int]:
    """A plan's own tile lengths and shares, which is where its tails begin."""
    try:
        return [value for value in plan(case).tiling.values() if type(value) is int and value > 1]
    except Rejected:
        return []
