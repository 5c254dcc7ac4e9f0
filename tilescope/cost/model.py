"""When each core finishes, and why no sooner."""

from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

import numpy as np

from tilescope.base import words
from tilescope.base.arithmetic import Array
from tilescope.base.families import Pipe
from tilescope.base.lazy import lazy
from tilescope.base.translation import phrase
from tilescope.cost.calls import TimedCalls, time_calls
from tilescope.cost.critical import CriticalPath, critical_path
from tilescope.cost.floor import Ideal, ideal_for
from tilescope.cost.longest_path import Played
from tilescope.cost.memory import representative_cores, waves_of
from tilescope.cost.rates import launch_ns
from tilescope.cost.tiles import Timing, time_tiles
from tilescope.cost.work import LANES, is_double_buffered
from tilescope.host.planning import Plan
from tilescope.schedule.protocol import Schedule

CAVEAT = phrase("An estimate for comparing plans, not a prediction of a profile.")
_REASONS = {
    phrase("launch"): phrase("Starting the kernel takes longer than its work"),
    phrase("memory"): phrase("The cores together ask for more than global memory can deliver"),
    phrase("waiting"): phrase("The pipes take turns instead of working at once"),
    phrase("small transfers"): phrase(
        "Most of the busiest core's time is the fixed cost of its transfers, not moving bytes"
    ),
    "load": phrase("The busiest core loads as fast as one core can, and global memory has bandwidth to spare"),
    "vector": phrase("The busiest core's vector unit takes longer than its transfers"),
    "store": phrase("The busiest core stores as fast as one core can, and global memory has bandwidth to spare"),
    "scalar": phrase("The busiest core reads and writes one element at a time"),
    "L1 to L0": phrase("Cube waits for its blocks to be moved from L1 to L0"),
    "Cube": phrase("Cube multiplies as fast as it can"),
    "Fixpipe": phrase("Taking the sums out of L0C takes longer than making them"),
}
_COPYING = (Pipe.MTE2, Pipe.MTE3, Pipe.FIX)
_ONE_PIPE_LEADS = 0.7  # of the critical path, at least, where the others work in its shadow
_timed: WeakKeyDictionary[Schedule, TimedCalls] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Estimate:
    """Times are microseconds from the launch. Arrays have an entry for each core."""

    microseconds: float
    double_buffered: bool
    starts: Array = field(repr=False)
    finishes: Array = field(repr=False)
    untimed: tuple[str, ...]  # calls that take longer than this allows for, by an unknown amount
    played: Played | None = field(repr=False)  # the calls of the schedule's graph, if it was timed by them
    _plan: Plan = field(repr=False)
    _timing: Timing = field(repr=False)

    @property
    def slowdown(self) -> Array:
        """Of a core's transfers, from sharing the memory."""
        return self._timing.slowdown

    @property
    def busy(self) -> dict[str, Array]:
        """By lane."""
        busy = self._timing.busy / 1000
        return {lane.name: busy[pipe] * (self.slowdown if pipe in _COPYING else 1) for pipe, lane in LANES.items()}

    @lazy
    def path(self) -> CriticalPath | None:
        graph, last = self._plan.schedule.graph, int(representative_cores(self._plan)[self.finishes.argmax()])
        return critical_path(graph, self.played, last) if graph and self.played else None

    @lazy
    def limit(self) -> str:
        timing, path, core = self._timing, self.path, int(self.finishes.argmax())
        pipe = Pipe(int((path.by_pipe if path else timing.busy[:, core]).argmax()))
        if path and (graph := self._plan.schedule.graph):  # which may run through other cores
            core = int(graph.core[path.calls[graph.pipe[path.calls] == pipe][0]])
        if self.starts.min() >= self.microseconds / 2:
            return phrase("launch")
        if timing.delivery[core] > timing.busy[pipe, core]:
            return phrase("memory")
        if path and path.by_pipe[pipe] < _ONE_PIPE_LEADS and path.holding_wait >= 0:
            return phrase("waiting")
        if pipe in _COPYING and timing.fixed[core] > timing.busy[_COPYING, core].sum() * 2 / 3:
            return phrase("small transfers")
        return LANES[pipe].name

    @property
    def reason(self) -> str:
        """One sentence, with the line if the calls were timed."""
        why, path = _REASONS[self.limit], self.path
        if path is None or self.limit == "launch":
            return phrase("{why}.", why=why)
        site = self._plan.schedule.sites[path.holding_wait if self.limit == "waiting" else path.longest_site]
        call = phrase("{call} at {source}", call=site.operation, source=site.source) if site.source else site.operation
        if self.limit == "waiting":
            return phrase("{why}, held up most by {call}.", why=why, call=call)
        share = words.percent(path.by_site[path.longest_site])
        return phrase("{why}: {call} is {share} of the critical path.", why=why, call=call, share=share)

    @lazy
    def ideal(self) -> Ideal:
        return ideal_for(self._plan)

    @property
    def floor(self) -> float:
        """The least time for moving the case's bytes once, and for Cube's arithmetic, on the best number of cores."""
        return min(self.microseconds, float(self.ideal.microseconds().min()))

    @property
    def against_floor(self) -> str:
        if self.untimed:
            return phrase("as no rate is published for {calls}", calls=words.listed(self.untimed, "or"))
        return phrase(
            "{number:,.2f} times its floor of {floor}",
            number=self.microseconds / self.floor,
            floor=duration(self.floor),
        )

    def floor_on(self, cores: int) -> float:
        return float(self.ideal.microseconds()[cores - 1])

    def share_on_more_cores(self, used: int) -> float:
        """Of this time, what would be left if the same work were spread over the best larger number of cores."""
        ideal, alone = self.ideal, self._timing.alone
        mean = alone.sum() / max(1, min(len(ideal.alone), np.count_nonzero(alone)))
        wasted = max(0, mean - ideal.alone[used - 1]) * used
        times = ideal.microseconds(wasted / np.arange(1, len(ideal.alone) + 1))
        return float(times[used - 1 :].min() / times[used - 1])

    def __str__(self) -> str:
        value = duration(self.microseconds)
        return phrase("more than {value}", value=value) if self.untimed else phrase("about {value}", value=value)


def unit_for(microseconds: float) -> tuple[float, str]:
    """The unit to tell a time in, and how many microseconds it has."""
    return next((pair for pair in ((1e6, "s"), (1e3, "ms")) if microseconds >= pair[0]), (1, "µs"))


def duration(microseconds: float) -> str:
    """Three figures, which is already more than the model knows."""
    scale, unit = unit_for(microseconds)
    value = float(f"{microseconds / scale:.3g}")
    return f"{value:,.0f} {unit}" if value >= 100 else f"{value:g} {unit}"


def estimate(plan: Plan, double_buffered: bool | None = None) -> Estimate:
    """`double_buffered` overrides the kernel's own buffering and waits, and keeps its tiles."""
    schedule = plan.schedule
    double = is_double_buffered(schedule) if double_buffered is None else double_buffered
    if schedule.graph is None:
        timing, played, untimed = time_tiles(plan, double), None, tuple[str, ...]()
    else:
        if schedule not in _timed:
            _timed[schedule] = time_calls(plan, schedule.graph)
        timing, played, untimed = _timed[schedule]
        if double != is_double_buffered(schedule):
            timing, played = time_tiles(plan, double), None
    cores = schedule.cores_at_once
    launch = launch_ns(min(schedule.launched_cores, cores))
    finishes = (launch + _in_turn(timing.running, cores, waves_of(schedule))) / 1000
    starts = finishes - timing.running / 1000
    return Estimate(float(finishes.max()), double, starts, finishes, untimed, played, plan, timing)


def _in_turn(running: Array, cores: int, waves: int) -> Array:
    """When each block ends. Where a launch has more blocks than there are cores, they queue."""
    if waves == 1:
        return running
    padded = np.zeros(waves * cores)
    padded[: len(running)] = running
    return padded.reshape(waves, cores).cumsum(axis=0).ravel()[: len(running)]
