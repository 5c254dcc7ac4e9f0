"""One launch of a kernel that must be run to be known."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np

from tilescope.base import limits, memory_gate
from tilescope.base.arithmetic import Array
from tilescope.base.errors import Rejected
from tilescope.base.lazy import lazy
from tilescope.checks import event_findings
from tilescope.checks.copy_rules import copy_rule_findings
from tilescope.kernels.recorded.recording import ROW, LiveFault, Recording
from tilescope.kernels.recorded.schedule import RecordedSchedule
from tilescope.model.job import Job
from tilescope.model.unwritten import POISON, Unwritten
from tilescope.schedule.protocol import Observed
from tilescope.values.inputs import Inputs, Tensors, before_launch, past_size
from tilescope.values.probes import FIRST_PROBE

_KEPT_ELEMENTS = 2**22  # a plan may be cached, so larger tensors are made again
_COMPARED_ELEMENTS = 2**18


class Recorded(NamedTuple):
    outputs: dict[str, Array]  # by name, in their shapes and dtypes; empty after a run without values
    recording: Recording


class Recorder(Protocol):
    """What an operator gives as its `kernel`, if that is not loop nests."""

    def record(self, job: Job, inputs: Mapping[str, Array] | None) -> Recorded:
        """Run once, leaving the inputs as they are. With None, run without values or else raise TooLarge.

        A crash or a hang is a fault of the recording, and a limit that stops the run is its `limit`.
        """


@runtime_checkable
class Unshadowed(Protocol):
    """A recorder that does not follow the bytes on chip as it runs, and so needs a slower run to tell of them."""

    def accesses(self, job: Job, inputs: Tensors) -> Array | None: ...


class RecordedKernel:
    """Its schedule is that of a run on the job's data, or else on the first probe."""

    tracer = None

    def __init__(self, job: Job, recorder: Recorder) -> None:
        self._job, self._recorder = job, recorder
        self.has_shadows = not isinstance(recorder, Unshadowed)
        self._kept: tuple[Tensors, dict[str, Array]] | None = None
        self._refusal: Rejected | None = None
        self._early: Recorded | None = None  # a run on the job's data that came before the schedule was asked for

    @lazy
    def schedule(self) -> RecordedSchedule:
        if self._refusal:  # every reader would otherwise run the kernel again, only to be refused
            raise self._refusal
        if self.past_limit(limits.SIMULATED_ELEMENTS):
            return self._first_run(None)
        with memory_gate.admitted(sum(self._job.case.sizes.values())):
            return self._first_run(self.first_inputs())

    def _first_run(self, inputs: Tensors | None) -> RecordedSchedule:
        try:
            early, self._early = self._early, None
            outputs, recording = early or self._recorder.record(self._job, inputs)
            schedule = self._schedule_of(recording)
        except Rejected as refusal:
            self._refusal = refusal.copied()
            raise
        if inputs is not None and not self.past_limit(_KEPT_ELEMENTS):
            self._kept = inputs, outputs
        return schedule

    def _schedule_of(self, recording: Recording) -> RecordedSchedule:
        """A run that a limit has stopped is worth showing only for the faults that it has met so far."""
        schedule = RecordedSchedule(self._job, recording)
        if recording.limit:
            findings = [*event_findings(schedule), *copy_rule_findings(schedule)]
            if not any(finding.accuses for finding in findings):
                raise recording.limit
        return schedule

    def first_inputs(self) -> Tensors:
        return self._kept[0] if self._kept else self._job.data or Inputs(self._job.case, FIRST_PROBE).whole()

    def past_limit(self, elements: int) -> str | None:
        return past_size(self._job.tensors, elements)

    def run(self, inputs: Tensors) -> dict[str, Array]:
        if self._kept and _same_bits(inputs, self._kept[0]):
            return self._kept[1]
        outputs, recording = self._recorder.record(self._job, inputs)
        if recording.limit:
            self._schedule_of(recording)
        if inputs is self._job.data and "schedule" not in vars(self):
            kept = {} if self.past_limit(_KEPT_ELEMENTS) else {name: one.copy() for name, one in outputs.items()}
            self._early = Recorded(kept, recording)
        return outputs

    def observe(self, inputs: Tensors, unwritten: Unwritten = POISON) -> Observed:
        first = self.schedule.recording
        if unwritten == POISON and self._kept and _same_bits(inputs, self._kept[0]):
            return Observed(self._kept[1], self.schedule)
        outputs, recording = self._recorder.record(replace(self._job, unwritten=unwritten), inputs)
        return Observed(outputs, self.schedule if recording.is_like(first) else self._schedule_of(recording))

    def accesses(self, inputs: Tensors) -> Array | None:
        if isinstance(self._recorder, Unshadowed):
            return self._recorder.accesses(self._job, inputs)
        return self.schedule.accesses()


def _same_bits(one: Tensors, other: Tensors) -> bool:
    """Small inputs are quicker to compare than to run again."""
    is_small = sum(tensor.size for tensor in one.values()) <= _COMPARED_ELEMENTS
    return one is other or (is_small and all(one[name].tobytes() == other[name].tobytes() for name in other))


class Unlaunched(NamedTuple):
    """Stands for a kernel with more blocks than CANN will launch."""

    block_dim: int

    def record(self, job: Job, inputs: Mapping[str, Array] | None) -> Recorded:
        message = f"block_dim is {self.block_dim:,}, and CANN launches at most {limits.BLOCKS:,} blocks, so none runs."
        fault = LiveFault("too_many_blocks", message, -1, -1, -1, self.block_dim - limits.BLOCKS, "blocks")
        outputs = (
            {} if inputs is None else {name: before_launch(job.case, name, inputs) for name in job.case.output_shapes}
        )
        return Recorded(outputs, Recording(np.zeros(0, ROW), [], [], [fault], finished=False))
