"""The broadcast kernel's tile counter, for edited plans in which it no longer equals the tile's number."""

from collections.abc import Sequence

import numpy as np

from tilescope.base.arithmetic import Array

_NEVER = 2**62


class TileCounter:
    """Digits for the outer axes and the piece. A digit wraps only when it equals its limit, so one past it runs on."""

    def __init__(self, shares: Sequence[range], all_tiles: int, limits: Sequence[int]) -> None:
        self._limits = limits
        first = [self._starting_digits(share.start, all_tiles) for share in shares]
        second = [self._step(digits) for digits in first]
        self._first = np.array(first, np.int64).T
        self._carried = np.array([carry for _, carry in second])
        self._second = np.array([digits for digits, _ in second], np.int64).T
        self._radix = np.where(self._second < np.array(limits)[:, None], np.array(limits)[:, None], _NEVER)
        last = np.array([len(share) - 1 for share in shares])
        carries = self._advance(np.arange(len(shares)), last)[1] + self._carried
        self.overflows = bool(np.any((last > 0) & (carries > 0)))

    def digits(self, core: Array, number: Array) -> list[Array]:
        later = self._advance(core, number)[0]
        return [np.where(number == 0, first[core], digit) for first, digit in zip(self._first, later, strict=True)]

    def _starting_digits(self, tile: int, inner_tiles: int) -> list[int]:
        digits = []
        for size in self._limits[:-1]:
            inner_tiles //= size
            digit, tile = divmod(tile, inner_tiles)
            digits.append(digit)
        return [*digits, tile]

    def _step(self, digits: Sequence[int]) -> tuple[list[int], int]:
        stepped, carry = [], 1
        for digit, limit in zip(reversed(digits), reversed(self._limits), strict=True):
            wraps = digit + carry == limit
            stepped.append(0 if wraps else digit + carry)
            carry = int(wraps)
        return stepped[::-1], carry

    def _advance(self, core: Array, number: Array) -> tuple[list[Array], Array]:
        digits, carry = [], np.maximum(number - 1, 0)
        for second, radix in zip(self._second[::-1], self._radix[::-1], strict=True):
            carry, digit = np.divmod(second[core] + carry, radix[core])
            digits.append(digit)
        return digits[::-1], carry
