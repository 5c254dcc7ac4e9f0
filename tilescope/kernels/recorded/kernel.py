"""One launch of a kernel that must be run to be known."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np

from tilescope.base import limits, turns
from tilescope.base.arithmetic import Array
from tilescope.base.errors import Rejected, TooLarge
from tilescope.base.lazy import lazy
from tilescope.kernels.recorded.recording import ROW, LiveFault, Recording
from tilescope.kernels.recorded.schedule import RecordedSchedule
from tilescope.model.diagnostics import Finding, Report
from tilescope.model.job import Job
from tilescope.model.premises import Cause, Reason
from tilescope.schedule.protocol import Judge
from tilescope.values.inputs import Inputs, before_launch, free_floats, past_size
from tilescope.verify.probing import FIRST_PROBE, NO_DEFINITION, Prober, Tensors, from_gap

_KEPT_ELEMENTS = 2**22  # a plan may be cached, so larger tensors are made again
_COMPARED_ELEMENTS = 2**18


class Recorded(NamedTuple):
    outputs: dict[str, Array]  # by name, in their shapes and dtypes; empty after a run without values
    recording: Recording


class Recorder(Protocol):
    """What an operator gives as its `kernel`, if that is not loop nests."""

    def record(self, job: Job, inputs: Mapping[str, Array] | None) -> Recorded:
        """Run once, leaving the inputs as they are. With None, run without values or else raise TooLarge.

        Past `limits.RECORDED_EVENTS` it raises TooLarge. A crash or a hang is a fault of the recording.
        """


@runtime_checkable
class Unshadowed(Protocol):
    """A recorder that cannot see in one run what is taken from unwritten memory."""

    def check_unfilled(self, job: Job, inputs: Tensors, first: Recorded, schedule: RecordedSchedule) -> Report:
        """`first` is the run on these inputs that the schedule shows."""


class RecordedKernel:
    """Its schedule is that of a run on the job's data, or else on the first probe."""

    tracer = None

    def __init__(self, job: Job, recorder: Recorder) -> None:
        self._job, self._recorder = job, recorder
        self._kept: tuple[Tensors, dict[str, Array]] | None = None
        self._refusal: Rejected | None = None

    @lazy
    def schedule(self) -> RecordedSchedule:
        if self._refusal:  # every reader would otherwise run the kernel again, only to be refused
            raise self._refusal
        if self.past_limit(limits.SIMULATED_ELEMENTS):
            return self._first_run(None)
        with turns.turn(sum(self._job.case.sizes.values())):
            return self._first_run(self._first_inputs())

    def _first_run(self, inputs: Tensors | None) -> RecordedSchedule:
        try:
            outputs, recording = self._recorder.record(self._job, inputs)
        except Rejected as refusal:
            self._refusal = refusal.copied()
            raise
        if inputs is not None and not self.past_limit(_KEPT_ELEMENTS):
            self._kept = inputs, outputs
        return RecordedSchedule(self._job, recording)

    def _first_inputs(self) -> Tensors:
        return self._kept[0] if self._kept else self._job.data or Inputs(self._job.case, FIRST_PROBE).whole()

    def past_limit(self, elements: int) -> str | None:
        return past_size(self._job.tensors, elements)

    def _huge(self, elements: int) -> Reason | None:
        return Reason(Cause.HUGE, why) if (why := self.past_limit(elements)) else None

    def run(self, inputs: Tensors) -> dict[str, Array]:
        if self._kept and _same_bits(inputs, self._kept[0]):
            return self._kept[1]
        return self._recorder.record(self._job, inputs).outputs

    def check_values(self, elements: int, known: Sequence[Finding], judge: Judge) -> Report:
        schedule, job = self.schedule, self._job
        why_not = self._huge(elements) or schedule.unchecked.get("wrong_output")
        if not job.case.operator.definition:
            later = [] if why_not or job.data else self._on_negatives(known, judge)
            report = Report(later, {"wrong_output": NO_DEFINITION})
        elif why_not:
            report = Report([], {"wrong_output": why_not})
        elif job.data:
            report = Prober(schedule, self.run).on_data(job.data)
        else:
            report = self._on_probes(known, judge)
        if (gap := from_gap(known)) and not report.faults:
            report.findings.append(gap)
        if no_values := self._huge(limits.SIMULATED_ELEMENTS):
            report.unchecked["uninitialised_read"] = no_values
        elif isinstance(self._recorder, Unshadowed):
            unfilled = self._unfilled(self._recorder, elements)
            return Report([*unfilled.findings, *report.findings], report.unchecked | unfilled.unchecked)
        return report

    def _on_probes(self, known: Sequence[Finding], judge: Judge) -> Report:
        later: list[Finding] = []
        prober = Prober(self.schedule, self._watched_run(known, judge, later))
        report = prober.on_probes(self._kept[0] if self._kept else None)
        return Report([*later, *report.findings], report.unchecked)

    def _on_negatives(self, known: Sequence[Finding], judge: Judge) -> list[Finding]:
        """The first probe is all positive. Integers stay so, since they may be sizes or indices."""
        case = self._job.case
        if not (floats := free_floats(case)) or any(fault.accuses for fault in known):
            return []
        kept = {name: values for name, values in self._first_inputs().items() if name not in floats}
        later: list[Finding] = []
        with suppress(TooLarge):
            self._watched_run(known, judge, later)(Inputs(case, "negative", given=kept).whole())
        return later

    def _watched_run(
        self, known: Sequence[Finding], judge: Judge, later: list[Finding]
    ) -> Callable[[Tensors], Tensors]:
        """Other values may take the kernel down other branches, and what it meets there is added to `later`."""
        met = {(fault.name, fault.source) for fault in known}

        def run(inputs: Tensors) -> dict[str, Array]:
            if self._kept and inputs is self._kept[0]:
                return self._kept[1]
            outputs, recording = self._recorder.record(self._job, inputs)
            is_other = recording.faults or recording.rows.tobytes() != self.schedule.recording.rows.tobytes()
            for fault in judge(RecordedSchedule(self._job, recording)) if is_other else ():
                if (fault.name, fault.source) not in met:
                    met.add((fault.name, fault.source))
                    later.append(
                        replace(fault, message=f"{fault.message} Only some input values lead there.", tile=None)
                    )
            return outputs

        return run

    def _unfilled(self, recorder: Unshadowed, elements: int) -> Report:
        if why_not := self._huge(elements):
            return Report([], {"uninitialised_read": why_not})
        inputs = self._first_inputs()
        first = Recorded(self.run(inputs), self.schedule.recording)
        return recorder.check_unfilled(self._job, inputs, first, self.schedule)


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
