"""What a loop-nest kernel returns: UB buffers, each core's loops, and the body of one tile."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeAlias


@dataclass(frozen=True)
class Buffer:
    """A named part of UB. With depth 2 it has two halves, ping and pong, of `n_bytes` each."""

    name: str
    n_bytes: int
    depth: int = 1
    holds: int | None = None  # elements, where narrow data fills only the front of a wide slot
    turns_per_load: bool = False  # the halves alternate with each load, not with each tile


@dataclass(frozen=True, eq=False)
class Marked:
    """A loop in which the indices in `marks` also differ from their neighbours.

    Where many indices differ only by making a conditional load, mark one of each kind, the first and the last, and
    say how many each `stands_for`. If those numbers come from a sample, they are `estimated`.
    """

    indices: range
    marks: Sequence[int]
    stands_for: Sequence[int] = ()
    estimated: bool = False


Nest: TypeAlias = Sequence[range | Marked]


@dataclass(frozen=True)
class Program:
    """A kernel's work.

    `loops(core)` gives that core's loop nests in order, each a tuple of ranges, outermost first. `tile(io, *indices)`
    is the body of them all. It is called with arrays of indices, for many tiles of many cores at once.

    Between a loop's first and last index, lengths must stay the same, stores must advance evenly, and loads must stay
    between their neighbours. That is what lets 2^40 elements be counted from a few samples. Only a built-in kernel
    is taken at its word, and one that cannot promise it sets `regular` to False.
    """

    buffers: Sequence[Buffer]
    loops: Callable[[int], Iterable[Nest | range]]
    tile: Callable[..., None]
    regular: bool = True
    segments: Sequence[tuple[int, int]] = ()  # (loop, length): loops cut into segments, which then run outermost
    pooled: bool = False  # the layout is all ping halves, then single buffers, then all pong halves
    ub_bytes: int | None = None  # what is reserved, if not the sum of the buffers
    undefined: str | None = None  # what this tiling data makes the real kernel do that has no defined result


def deal(core: int, base: int, extra: int) -> range:
    """A core's units when each takes `base` in a row and the first `extra` cores take one more."""
    start = core * base + min(core, extra)
    return range(start, start + base + (core < extra))


def rectangles(share: range, width: int) -> list[tuple[range, range]]:
    """A flat share of a two-loop nest, whose inner loop has `width` steps, as at most three nests."""
    if not share:
        return []
    first, skip = divmod(share.start, width)
    last, keep = divmod(share.stop, width)
    if first == last:
        return [(range(first, first + 1), range(skip, keep))]
    head = [(range(first, first + 1), range(skip, width))] if skip else []
    nests = [*head, (range(first + bool(skip), last), range(width)), (range(last, last + 1), range(keep))]
    return [nest for nest in nests if all(nest)]
