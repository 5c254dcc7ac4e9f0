"""Where the time of the core that finishes last goes: to which pipes, lines and waits."""

from typing import NamedTuple

import numpy as np

from tilescope.base.arithmetic import Array
from tilescope.base.families import Pipe
from tilescope.cost.longest_path import Played
from tilescope.schedule.graph import CallGraph


class CriticalPath(NamedTuple):
    calls: Array  # last first
    by_pipe: Array  # shares of its time
    by_site: dict[int, float]
    longest_site: int  # on the pipe with the largest share
    holding_wait: int  # the site of the wait that does most to keep pipes from working at once, or -1


def critical_path(graph: CallGraph, played: Played, core: int) -> CriticalPath | None:
    ends = played.ends * (graph.core == core)
    if not ends.any():
        return None
    calls = played.path_to(int(ends.argmax()))
    shares, pipes, sites = played.lengths[calls] / ends.max(), graph.pipe[calls], graph.site[calls]
    by_pipe, by_site = np.bincount(pipes, shares, len(Pipe)), np.bincount(sites, shares)
    longest = int(np.bincount(sites, shares * (pipes == by_pipe.argmax())).argmax())
    of_sites = {site: share for site, share in enumerate(by_site.tolist()) if share}
    return CriticalPath(calls, by_pipe, of_sites, longest, _holding_wait(graph, played, calls))


def stalls(graph: CallGraph, played: Played) -> Array:
    """How long each call's lane stood idle before it."""
    free = np.r_[played.ends, 0][graph.previous_on_lane()]
    return np.asarray(np.where(played.wait >= 0, played.ends - played.lengths - free, 0))


def wait_sites(graph: CallGraph, played: Played) -> Array:
    """For each call, the site that held it up: a wait, or else the scalar work after which it was issued; or -1."""
    named = np.r_[graph.wait_site, -1][played.wait]
    return np.asarray(np.where((named < 0) & (played.wait >= 0), graph.site[played.cause], named))


def _holding_wait(graph: CallGraph, played: Played, calls: Array) -> int:
    sites, idle = wait_sites(graph, played)[calls], stalls(graph, played)[calls]
    # Other pipes must wait for their data. A load needs only a free buffer, so its waits are the first to look at.
    for waits in ((sites >= 0) & (graph.pipe[calls] == Pipe.MTE2), sites >= 0):
        if waits.any():
            return int(np.bincount(sites[waits], idle[waits]).argmax())
    return -1
