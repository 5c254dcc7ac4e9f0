"""Looks for an element that a long reduction reads and yet loses, which no count of uses can show.

Some inputs show such a loss without telling where it is. Halving them leads to one element, and that only aims a spike.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress

import numpy as np

from tilescope.base.arithmetic import Array
from tilescope.base.dtypes import is_float
from tilescope.base.errors import Rejected
from tilescope.model.case import Case
from tilescope.values.inputs import Tensors, range_of
from tilescope.verify.definition import expected_outputs
from tilescope.verify.tolerance import ROUNDING

_Differs = Callable[[str, Array, Array], Array]  # of an output's name, what the kernel gives and what it should


class Bisection:
    def __init__(self, case: Case, ordinary: Tensors, name: str, run: Callable[[Tensors], Tensors]) -> None:
        self._case, self._ordinary, self._name, self._run = case, ordinary, name, run
        self._like = ordinary[name]
        self.is_conclusive = False  # any one element that is lost would have shown

    def suspects(self) -> Iterator[int]:
        """A definition or a kernel that refuses these values has said nothing about its elements."""
        if range_of(self._case, self._name) is None:
            with suppress(Rejected):
                yield from self._among_signs()
                yield from self._among_infinities() if is_float(self._like.dtype) and not self.is_conclusive else ()

    def _among_signs(self) -> Iterator[int]:
        """A sum of ones with random signs stays small and exact, so each term shows in it."""
        signs = np.random.default_rng(0).integers(0, 2, self._like.size, np.int8) * 2 - 1
        signs = np.abs(signs) if self._like.dtype.kind in "ub" else signs
        without_one = np.r_[0, signs[1:]].astype(np.int8)
        whole, lacking = (self._expected(values) for values in (signs, without_one))
        units = {name: float(np.abs(whole[name] - lacking[name]).max(initial=0)) for name in whole}
        steps = {name: ROUNDING.get(self._case.dtype_of(name), 0) / 2 for name in whole}
        shown = [name for name in whole if units[name] > steps[name] * np.abs(whole[name]).max(initial=0)]
        if shown:
            found = self._halved(
                signs, 0, lambda name, got, want: (abs(got - want) > units[name] / 2) & (name in shown)
            )
            self.is_conclusive = found is None and len(shown) == len(whole)
            yield from found or ()

    def _among_infinities(self) -> Iterator[int]:
        """Multiplied by 0, an infinity leaves NaN in a sum or a maximum."""
        infinities = np.full(self._like.size, np.inf, np.float32)
        yield from self._halved(infinities, 1, lambda name, got, want: np.isnan(got) & np.isinf(want)) or ()

    def _halved(self, values: Array, level: int, differs: _Differs) -> list[int] | None:
        """An element on which the two differ, or none if halving loses it. None if they agree on all the values."""

        def shows(start: int, stop: int) -> bool:
            part = np.full_like(values, level)
            part[start:stop] = values[start:stop]
            wanted, outputs = self._expected(part), self._run(self._with(part))
            with np.errstate(all="ignore"):
                return any(differs(name, got.astype(float), wanted[name]).any() for name, got in outputs.items())

        start, stop = 0, len(values)
        if not shows(start, stop):
            return None
        while stop - start > 1:
            middle = (start + stop) // 2
            if shows(start, middle):
                stop = middle
            elif shows(middle, stop):
                start = middle
            else:
                return []
        return [start]

    def _with(self, values: Array) -> Tensors:
        return {**self._ordinary, self._name: values.astype(self._like.dtype).reshape(self._like.shape)}

    def _expected(self, values: Array) -> Tensors:
        return {name: one.astype(float) for name, one in expected_outputs(self._case, self._with(values)).items()}
