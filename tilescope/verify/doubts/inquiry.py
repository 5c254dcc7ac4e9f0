"""What each premise is asked about: a plan's errors, and whether they outlast a change."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from tilescope.base.errors import Rejected
from tilescope.host.planning import Plan
from tilescope.host.planning import plan as make_plan
from tilescope.model.case import Case
from tilescope.model.diagnostics import Finding, Report
from tilescope.model.finding_kinds import STOPPING_FAULTS
from tilescope.model.premises import Answer, Origin, Premise, Subject
from tilescope.schedule.events import Events

RERUN_ELEMENTS = 2**22
Explained = Iterator[tuple[Premise, Sequence[Finding]]]


class Inquiry(NamedTuple):
    plan: Plan
    findings: Sequence[Finding]
    judge: Callable[[Plan], Report]

    @property
    def case(self) -> Case:
        return self.plan.case

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "error"]

    def about(self, tensor: str, *names: str) -> list[Finding]:
        return [error for error in self.errors if error.tensor == tensor and error.name in names]

    def variant(self, **changes: Any) -> list[Plan]:
        """The plan of a changed case, if there is one. The user's data stays where it still fits."""
        with suppress(Rejected):
            other, ours = make_plan(self.case.replace(**changes), self.plan.edit), self.plan
            if other.case.inputs == self.case.inputs:
                golden = ours.golden if other.case.output_shapes == self.case.output_shapes else None
                other = replace(other, data=ours.data, given=ours.given, golden=golden)
            return [other]
        return []

    def gone_in(self, others: Iterable[Plan], suspects: Sequence[Finding] | None = None) -> list[Finding]:
        """The errors that one of these plans is known not to have."""
        left = list(self.errors if suspects is None else suspects)
        gone: list[Finding] = []
        for other in others if left else ():
            with suppress(Rejected):
                met = {(one.name, one.tensor) for one in self.judge(other).of("error")}
                if not any(name in STOPPING_FAULTS for name, _ in met):  # a run that dies hides what would come after
                    unseen = other.schedule.unchecked
                    gone += [one for one in left if (one.name, one.tensor) not in met and one.name not in unseen]
            if not (left := [one for one in left if one not in gone]):
                break
        return gone


def accesses_to(plan: Plan, tensor: str, *, writes: bool) -> Events:
    events = plan.schedule.evidence
    return events.take((events.tensor == plan.schedule.names.index(tensor)) & (events.is_write == writes))


def assumption(subject: Subject, question: str, *answers: Answer, otherwise: str = "") -> Premise:
    flags = " ".join(answer.flag for answer in answers)
    names = tuple(dict.fromkeys(answer.name for answer in answers))
    return Premise(subject, Origin.ASSUMED, names, f"{question} Answer with {flags}{otherwise}.", answers)
