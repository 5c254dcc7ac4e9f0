"""Simulation on addresses in place of values: which input element reaches each output element."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from tilescope.base.arithmetic import Array
from tilescope.kernels.nests.simulator.batches import Group
from tilescope.kernels.nests.simulator.memory import Addresses, positions


class Traced(NamedTuple):
    group: Group
    part: slice
    at: Array  # [tiles, length]: the output elements stored
    sources: list[Array]  # for each operand, its input's elements, or one of memory's causes; broadcasts against `at`


def trace(groups: Iterable[Group]) -> Iterator[Traced]:
    memory = Addresses()
    for group in groups:
        for part in group.parts("Tracing where each output comes from"):
            at = positions(np.asarray(group.offsets[part]), group.store)
            yield Traced(group, part, at, [feed.read(memory, part) for feed in group.feeds])
