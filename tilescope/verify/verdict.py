"""Which checks of values a plan gets, and what they leave unchecked."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from tilescope.base import limits
from tilescope.base.errors import TooLarge
from tilescope.checks import event_findings
from tilescope.host.planning import Plan
from tilescope.model.diagnostics import Finding, Report
from tilescope.model.finding_kinds import KINDS
from tilescope.model.premises import Cause, Reason
from tilescope.values.inputs import Inputs, Tensors, free_floats
from tilescope.verify import poison
from tilescope.verify.probing import Prober
from tilescope.verify.tiling_dependence import tiling_dependence

_NO_DEFINITION = Reason(Cause.NO_DEFINITION, "The operator has no definition to hold its output against.")
_LEFT_TO_MAIN = Reason(
    Cause.NO_DEFINITION,
    "With no definition, only the program's own test judges values: a main() that fails is an error.",
)


def with_values(plan: Plan, elements: int, known: Sequence[Finding]) -> Report:
    """The `known` findings, and those that only values show, if no tensor has over that many elements."""
    kernel, case = plan.kernel, plan.case
    findings = poison.settled(kernel, known)
    unwritten = _unwritten(plan, elements, findings)
    findings, unchecked = findings + unwritten.findings, unwritten.unchecked

    def run(inputs: Tensors) -> Tensors:
        """Other values may take the kernel down other branches, and what it meets there is a finding too."""
        outputs, schedule = kernel.observe(inputs)
        if schedule is not plan.schedule:
            met = {(one.name, one.source) for one in findings}
            new = [one for one in event_findings(schedule) if (one.name, one.source) not in met]
            for one in poison.settled(kernel, new, inputs):
                findings.append(replace(one, message=f"{one.message} Only some input values lead there.", tile=None))
        return outputs

    why_not = _huge(plan, elements) or plan.schedule.unchecked.get("wrong_output")
    gap = next((one for one in known if one.name == "unwritten_output"), None)
    misplaced = next((one for one in findings if one.name == "wrong_output"), None)
    if not case.operator.definition:
        unchecked["wrong_output"] = _LEFT_TO_MAIN if case.operator.is_program else _NO_DEFINITION
        if plan.is_recorded and not (why_not or plan.data or any(one.accuses for one in findings)):
            _on_negatives(plan, run)
        findings += tiling_dependence(plan, elements, findings)
    elif why_not:
        unchecked.setdefault("wrong_output", why_not)
    elif gap or not (kernel.tracer and kernel.tracer.covers_sources and (misplaced or kernel.tracer.only_copies)):
        probed = Prober(plan, run).report()
        if probed.faults or not misplaced:  # a probe counts every wrong element, and tracing only those it can judge
            findings = [one for one in findings if one is not misplaced] + probed.findings
        unchecked |= probed.unchecked
    if gap and not any(one.name == "wrong_output" for one in findings):
        message = "The unwritten elements keep whatever the memory held before."
        findings.append(replace(gap, name="wrong_output", message=message, advice=KINDS["wrong_output"].advice))
    return Report(findings, unchecked)


def _huge(plan: Plan, elements: int) -> Reason | None:
    return Reason(Cause.HUGE, why) if (why := plan.kernel.past_limit(elements)) else None


def _unwritten(plan: Plan, elements: int, known: Sequence[Finding]) -> Report:
    """What results take from memory that nothing wrote: by tracing addresses, by shadows, or by other junk there."""
    kernel = plan.kernel
    if kernel.tracer:
        return kernel.tracer.faults(elements, known)
    if huge := _huge(plan, limits.SIMULATED_ELEMENTS if kernel.has_shadows else elements):
        return Report([], {"uninitialised_read": huge})
    return Report([], {}) if kernel.has_shadows else poison.uninitialised_reads(kernel)


def _on_negatives(plan: Plan, run: Callable[[Tensors], Tensors]) -> None:
    """The first probe is all positive. Integers stay so, since they may be sizes or indices."""
    if floats := free_floats(plan.case):
        kept = {name: values for name, values in plan.kernel.first_inputs().items() if name not in floats}
        with suppress(TooLarge):
            run(Inputs(plan.case, "negative", given=kept).whole())
