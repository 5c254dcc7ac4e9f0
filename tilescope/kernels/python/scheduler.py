"""Runs the blocks one after another. Each is a greenlet, so that a plain function can wait at a barrier."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from contextvars import copy_context
from copy import deepcopy
from dataclasses import replace
from traceback import walk_tb
from typing import Any

import numpy as np
from greenlet import greenlet

from tilescope.base import limits, progress, words
from tilescope.base.arithmetic import Array
from tilescope.base.blame import MISTAKES, explained
from tilescope.base.errors import TooLarge
from tilescope.base.families import Mix
from tilescope.base.stalls import Stalled
from tilescope.kernels.launch import Launch
from tilescope.kernels.python.core import Core
from tilescope.kernels.python.cube import CubeCore
from tilescope.kernels.python.log import Log, running
from tilescope.kernels.python.memory import GlobalMemory
from tilescope.kernels.python.ub import Ub, current_ub
from tilescope.kernels.python.watchdog import Headway, Watchdog
from tilescope.kernels.recorded.kernel import Recorded
from tilescope.kernels.watching import AccessLog, watching
from tilescope.model.job import Job
from tilescope.model.tensors import WORKSPACE

_TASK = "Running the kernel"
_EVENTS_TO_FORESEE = 2**14
_HINTS = {
    "cannot be interpreted as an integer": "Offsets and counts are integers: divide with // or ceil_div, not /.",
    "KeyError": "Check that the tiling sets this field. The kernel reads only attributes declared on_device.",
}


class _Stopped(Exception):
    """The run cannot go on, and the log has a fault that says why."""


class Scheduler:
    def __init__(
        self,
        program: Callable[[Any], object],
        mix: Mix,
        job: Job,
        inputs: Mapping[str, Array],
        accesses: AccessLog | None = None,
    ) -> None:
        self._program, self._mix, self._job, self._accesses = program, mix, job, accesses
        self._launch = Launch.of(replace(job, tiling=deepcopy(job.tiling)))
        self._memory, self._log = GlobalMemory(job, inputs), Log(program.__code__)
        self._watchdog, self._headway = Watchdog(self._log), Headway(self._log, self._memory)
        self._alive: dict[int, greenlet] = {}
        self._cores = job.case.cube_cores if mix.cube else job.case.cores
        self._unit = "block" if job.block_dim > self._cores else "core"

    def run(self) -> Recorded:
        finished, limit = False, None
        with self._watchdog, np.errstate(all="ignore"), suppress(_Stopped):
            try:
                self._run_blocks()
                finished = True
            except Stalled as error:
                self._hang(self._site_of(error), f"makes no call for {limits.STALL_SECONDS} s")
            except TooLarge as reached:
                limit = reached.copied()
            finally:
                self._end_waiting_blocks()
        shapes = self._job.case.output_shapes
        outputs = {name: self._memory[name].values.reshape(shape) for name, shape in shapes.items()}
        return Recorded(outputs, replace(self._log.recording(finished), limit=limit, mix=self._mix))

    def _run_blocks(self) -> None:
        fewest = limits.PYTHON_EVENTS  # events of any block so far
        for block in range(self._job.block_dim):
            self._alive[block] = greenlet(self._begin)
            self._alive[block].gr_context = copy_context()
            fewest = min(fewest, self._advance(block))
            if self._alive and self._unit == "block":
                self._hang_for_want_of_cores(block)
            foreseen = self._log.count + fewest * (self._job.block_dim - 1 - block)
            if block and self._log.count > _EVENTS_TO_FORESEE and foreseen > 1.25 * limits.PYTHON_EVENTS:
                raise _too_many_events(f"about {words.large(foreseen)}")
        while self._alive:
            if len(self._alive) < self._job.block_dim:
                self._hang_at_barrier()
            for block in list(self._alive):
                self._advance(block)

    def _begin(self) -> None:
        ub = Ub(self._log, self._job.unwritten, self._job.case.ub_bytes, self._accesses, bool(self._mix.cube))
        running.set(self._log)
        current_ub.set(ub)
        if self._accesses is not None:
            watching.set(self._accesses)
        try:
            self._program((CubeCore if self._mix.cube else Core)(self._log.block, self._launch, self._memory, ub))
        finally:
            ub.release()

    def _advance(self, block: int) -> int:
        """Run a block to its end or its next barrier, and count the events on the way."""
        log, first = self._log, self._log.count
        log.block = block
        while self._resume(block):
            pass
        return log.count - first

    def _resume(self, block: int) -> bool:
        """True if the block has only paused."""
        log, thread = self._log, self._alive[block]
        if log.count >= log.pause_at:
            self._look_in(block)
        try:
            self._watchdog.turn = object()
            at_barrier = thread.switch()
        except MISTAKES as error:
            log.fault("crash", f"The kernel stops with an error. {_sentence(error)}", self._site_of(error))
            raise _Stopped from None
        finally:
            self._watchdog.turn = None
        if thread.dead:
            del self._alive[block]
        return not (thread.dead or at_barrier)

    def _look_in(self, block: int) -> None:
        """The listener is called from here, outside the kernel, which could otherwise catch its stop."""
        log = self._log
        early = limits.PYTHON_EVENTS // 8
        log.pause_at = early if log.count < early else limits.PYTHON_EVENTS
        progress.report(_TASK, block / self._job.block_dim)
        if log.count >= limits.PYTHON_EVENTS:
            if not self._headway.since(log.count // 2):
                self._hang_going_round(block)
            raise _too_many_events("more")
        if log.count == early and self._headway.since(early // 2):
            self._foresee_from_bytes()
        if self._alive[block] and self._headway.has_stalled():
            self._hang_going_round(block)

    def _foresee_from_bytes(self) -> None:
        """With few blocks, the only sign of what is to come is how little of its tensors the kernel has moved."""
        rows, shares = self._log.rows_so_far(), [0.0]
        moved = rows["bursts"] * rows["length"]
        for is_input in (True, False):
            tensors = [one for one in self._memory.values() if one.is_input == is_input and one.name != WORKSPACE]
            if largest := max(tensors, key=lambda one: one.values.nbytes, default=None):
                shares.append(float(moved[rows["tensor"] == largest.number].sum()) / max(1, largest.values.nbytes))
        if max(shares) and (foreseen := int(len(rows) / max(shares))) > 2 * limits.PYTHON_EVENTS:
            raise _too_many_events(f"about {words.large(foreseen)}")

    def _site_of(self, error: BaseException) -> int:
        return self._log.site_among(reversed([*walk_tb(error.__traceback__)]), "stop")

    def _site_waiting(self, block: int) -> int:
        return self._log.site_waiting(self._alive[block].gr_frame, "stop")

    def _hang(self, site: int, what: str) -> None:
        message = f"The kernel does not end: {self._unit} {self._log.block:,} {what}, and is stopped at this line."
        self._log.fault("hang", message, site, "Check that the loop moves on, and that it can reach its bound.")
        raise _Stopped

    def _hang_going_round(self, block: int) -> None:
        self._hang(self._site_waiting(block), "goes round and round without touching a new part of any tensor")

    def _hang_at_barrier(self) -> None:
        waiting, ended = min(self._alive), sorted({*range(self._job.block_dim)} - {*self._alive})
        others = f", nor {'does' if len(ended) == 2 else 'do'} {len(ended) - 1:,} more" if ended[1:] else ""
        message = f"Core {waiting:,} waits for ever at this barrier: core {ended[0]:,} never reaches it{others}."
        advice = "Make every core call the barrier equally often, also a core that has no work."
        self._log.fault("hang", message, self._site_waiting(waiting), advice, waiting)
        raise _Stopped

    def _hang_for_want_of_cores(self, block: int) -> None:
        blocks, cores = self._job.block_dim, words.count(self._cores, "core")
        message = f"This barrier waits for {blocks:,} blocks, but on {cores} the rest start only when these end."
        advice = "Launch no more blocks than there are cores, and let each loop over its share."
        self._log.fault("hang", message, self._site_waiting(block), advice)
        raise _Stopped

    def _end_waiting_blocks(self) -> None:
        """A greenlet that is left waiting would hold its tensors for good."""
        for thread in self._alive.values():
            self._watchdog.turn = object()
            with suppress(*MISTAKES, Stalled):
                thread.throw()
        self._watchdog.turn = None


def _sentence(error: BaseException) -> str:
    return f"{explained(error, _HINTS).rstrip('. ')}."


def _too_many_events(how_many: str) -> TooLarge:
    return TooLarge(
        f"A Python kernel is recorded up to {limits.PYTHON_EVENTS:,} copies and vector operations, and this case has "
        f"{how_many}. Take a smaller case or larger tiles, or write the kernel as loop nests.",
        "events",
    )
