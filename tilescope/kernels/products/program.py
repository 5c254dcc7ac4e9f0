"""What a counted Cube kernel returns: each core's share of C, its base blocks, and the way of their data."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field

from tilescope.base.blame import source_of
from tilescope.kernels.launch import Launch


def _calling_line() -> tuple[str, int]:
    frame = inspect.currentframe()
    while frame and not source_of(frame.f_code.co_filename):
        frame = frame.f_back
    return (source_of(frame.f_code.co_filename), frame.f_lineno) if frame else ("", 0)


@dataclass(frozen=True)
class Stage:
    """One call on a block's way, and the buffer that it fills or, for Fixpipe, empties."""

    buffer: str
    depth: int = 1
    tensor: str = ""  # of a call that reads or writes GM
    stride: int = 0  # elements from one row of that tensor to the next
    line: tuple[str, int] = field(default_factory=_calling_line, init=False)


@dataclass(frozen=True, kw_only=True)
class BlockProduct:
    """`share(core)` gives the rows and columns of C that a Cube core computes, in base blocks and row by row.

    A block takes `k_steps` steps along K, of which the last is `tail_k` deep. Each runs the stages from `load_a` to
    `mmad`, and `fixpipe` then stores the sums. Every buffer has room for one base block.
    """

    share: Callable[[int], tuple[range, range]]
    base_m: int
    base_n: int
    base_k: int
    k_steps: int
    tail_k: int
    load_a: Stage
    load_b: Stage
    move_a: Stage
    move_b: Stage
    mmad: Stage
    fixpipe: Stage

    @property
    def depth(self) -> int:
        """How much of K the steps cover."""
        return (self.k_steps - 1) * self.base_k + self.tail_k


@dataclass(frozen=True)
class CountedMatmul:
    describe: Callable[[Launch], BlockProduct]

    def __call__(self, launch: Launch) -> BlockProduct:
        return self.describe(launch)


def counted_matmul(describe: Callable[[Launch], BlockProduct]) -> CountedMatmul:
    """Marks a function as a kernel that returns a BlockProduct."""
    return CountedMatmul(describe)
