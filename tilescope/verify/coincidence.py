"""How likely a misplaced element is to give the right value all the same, as it is half the time for a comparison."""

import math
from dataclasses import replace
from functools import lru_cache

import numpy as np

from tilescope.base.arithmetic import Array
from tilescope.base.lazy import lazy
from tilescope.model.case import Case
from tilescope.values.inputs import Inputs
from tilescope.verify.tolerance import beyond, tolerance_of

_SAMPLED = 2**14
_LEAST_CHANCE = 2**-8  # that a few elements can vouch for in one round
_TELLING = 0.6  # the share of alike elements up to which a round is worth repeating as it is
_PICKS = 64


@lru_cache(maxsize=8)
def _shuffled(count: int) -> Array:
    return np.random.default_rng(0).permutation(count)


class Coincidence:
    """Collects a sample of one output's expected values, round by round."""

    def __init__(self, case: Case, output: str) -> None:
        tensor, tolerance = case.tensors[output], tolerance_of(case, output)
        self._tensor, self._tolerance = tensor, tolerance._replace(relative=4 * tolerance.relative)
        count = min(tensor.size, _SAMPLED)
        self._at = _shuffled(count) * tensor.size // max(1, count)
        self._plain: list[tuple[Inputs, int]] = []  # the rounds that can be made again, with their samples' numbers
        self._samples: list[Array] = []

    def add(self, inputs: Inputs, expected: Array) -> None:
        if not inputs.given:
            self._plain.append((inputs, len(self._samples)))
        self._samples.append(expected.reshape(-1)[self._at])
        vars(self).pop("chance", None)

    @property
    def is_constant(self) -> bool:
        return not self._varying().any()

    @lazy
    def chance(self) -> float:
        """In every round so far. Where elements are always alike, or follow no input, none can be misplaced."""
        varying = self._varying()
        count = int(varying.sum())
        if not count or (count > 1 and all(self._share_alike(sample) == 1 for sample in self._samples)):
            return 0
        if len(self._at) == 1:
            return (0.5 if self._tensor.itemsize == 1 else _LEAST_CHANCE) ** len(self._samples)
        least = min(_LEAST_CHANCE, 1 / count)
        return math.prod(max(least, self._share_alike(sample[varying])) for sample in self._samples)

    def next_round(self, seed: int) -> Inputs:
        """More of the most telling kind. If even that is mostly one value, the rare ones are drawn half the time."""
        shares = [self._share_alike(self._samples[number]) for _, number in self._plain]
        best = int(np.argmin(shares))
        inputs, sample = self._plain[best][0], self._samples[self._plain[best][1]]
        usual = self._alike(sample, np.asarray(sample[np.argsort(sample.astype(float))[len(sample) // 2]]))
        if not _TELLING < shares[best] < 1 or usual.all():
            return replace(inputs, seed=seed)
        random, shape = np.random.default_rng(seed), self._tensor.shape
        picks = np.array([random.choice(self._at[some], _PICKS) for some in (usual, ~usual)]).ravel()
        drawn = random.integers(0, len(picks), shape, np.uint8)
        alike = [name for name, own in inputs.case.inputs.items() if own == shape and name not in inputs.case.values]
        return replace(inputs, seed=seed, given={name: inputs.at(name, picks)[drawn] for name in alike})

    def _alike(self, one: Array, other: Array) -> Array:
        return ~beyond(one, np.broadcast_to(other, one.shape), self._tolerance)

    def _share_alike(self, sample: Array) -> float:
        return float(self._alike(sample, np.roll(sample, 1)).mean())

    def _varying(self) -> Array:
        """Elements that no input reaches, like the zeros of a triangle, are left out."""
        return np.asarray(~np.all([self._alike(sample, self._samples[0]) for sample in self._samples], axis=0))
