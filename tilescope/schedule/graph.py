"""Every call of a launch with what it waits for, where the kernel's own waits were recorded."""

from typing import NamedTuple

import numpy as np

from tilescope.base.arithmetic import Array


class CallGraph(NamedTuple):
    """Calls are in an order in which they could have run. Each follows the one before it on its lane, and its waits."""

    core: Array
    pipe: Array  # a families.Pipe
    lane: Array  # one pipe of one thread
    site: Array
    tile: Array  # by its number in the launch; -1 on a core that has none
    event: Array  # its row of Schedule.summary, or -1
    work: Array  # the accesses that a scalar call stands for, or the bytes of a vector call's widest operand
    # The waits, in order of `waiter`.
    waiter: Array
    awaited: Array  # a call or, from the number of calls on, an entry of `meetings`
    wait_site: Array  # -1 if the call is only issued later
    meetings: list[Array]  # calls of several cores, all of which must be over

    def previous_on_lane(self) -> Array:
        """For each call, the one before it on its lane, or -1."""
        order, previous = np.argsort(self.lane, kind="stable"), np.full(len(self.lane), -1)
        previous[order[1:]] = np.where(np.diff(self.lane[order]) == 0, order[:-1], -1)
        return previous
