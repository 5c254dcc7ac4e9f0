"""CANN's plan for a matmul is not known. So a fault is an error only if it is there under every plan that is tried."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from tilescope.base import words
from tilescope.base.errors import Rejected
from tilescope.checks import event_findings
from tilescope.checks.copy_rules import copy_rule_findings
from tilescope.host.planning import Plan
from tilescope.model.diagnostics import Finding
from tilescope.model.matmul_plans import AssumedPlan
from tilescope.model.premises import Cause, Origin, Premise, Reason, Subject
from tilescope.schedule.places import at_flags
from tilescope.verify.doubts.inquiry import Inquiry
from tilescope.verify.tiling_dependence import beyond_rounding

Trial = tuple[AssumedPlan, Sequence[Finding]]  # a plan, and the errors under it
_QUESTION = "Which plan does CANN choose? Answer with --matmul-plan FILE, a TCubeTiling as the device logs it."
PREMISE = Premise(Subject.STAND_IN, Origin.ASSUMED, question=_QUESTION)
KIND = "depends_on_matmul_plan"


def under_other_plans(inquiry: Inquiry, most: int) -> tuple[list[Finding], dict[str, Reason]]:
    """The findings, and what stays open. Values are compared if no tensor has over `most` elements."""
    if not inquiry.plan.assumed_plans:
        return list(inquiry.findings), {}
    first, *others = inquiry.plan.assumed_plans
    trials: list[Trial] = [(first, inquiry.errors)]
    for assumed in others:
        for other in inquiry.variant(matmul_plan=assumed.number):
            with suppress(Rejected):
                met = inquiry.judge(other).of("error") if inquiry.errors else _new_errors(inquiry.plan, other, most)
                trials.append((assumed, met))
    return weighed(inquiry.findings, trials)


def weighed(findings: Sequence[Finding], trials: Sequence[Trial]) -> tuple[list[Finding], dict[str, Reason]]:
    """`findings` are those under the first of the plans."""
    failed, errors = [trial for trial in trials if trial[1]], trials[0][1]
    rest = [finding for finding in findings if finding not in errors]
    if not failed:
        tried = f"the {len(trials)} legal plans that were tried" if len(trials) > 1 else "the plan that was assumed"
        return rest, {KIND: Reason(Cause.ASSUMED_PLAN, f"No fault shows under {tried}; CANN's own may differ.")}
    decisive = [trial for trial in trials if trial[0].uses_several_cores] or trials
    if all(met for _, met in decisive):
        errors = errors or [_elsewhere(error, decisive[0][0]) for error in decisive[0][1]]
        always = [one for one in errors if all(one.name in (other.name for other in met) for _, met in decisive)]
        return [*(one if one in (always or errors) else one.resting_on(PREMISE) for one in errors), *rest], {}
    (wrong, (error, *_)), right = failed[0], next(plan for plan, met in trials if not met)
    message = (
        f"It is right under plan {right.number} ({right}), but not under plan {wrong.number} ({wrong}), and the "
        f"setters before {wrong.source} allow both. {error.message} --matmul-plan {wrong.number} shows that run."
    )
    doubt = Finding.of(KIND, message, len(failed), "plans", source=error.source, callers=error.callers)
    return [doubt.resting_on(PREMISE), *rest], {}


def _elsewhere(error: Finding, plan: AssumedPlan) -> Finding:
    """Its core and tile are those of another run than the one that is shown."""
    return replace(error, core=None, tile=None, message=f"Under matmul plan {plan.number} ({plan}): {error.message}")


def _new_errors(plan: Plan, other: Plan, most: int) -> list[Finding]:
    """The first plan has been checked in full, so one run that gives the same outputs is enough."""
    errors = [
        one for one in (*event_findings(other.schedule), *copy_rule_findings(other.schedule)) if one.severity == "error"
    ]
    return errors if errors or plan.kernel.past_limit(most) else list(_changed_outputs(plan, other))


def _changed_outputs(plan: Plan, other: Plan) -> Iterator[Finding]:
    ours, theirs = (one.kernel.run(one.kernel.first_inputs()) for one in (plan, other))
    for name in ours:
        differs = beyond_rounding(plan, other, name, ours[name], theirs[name])
        if count := np.count_nonzero(differs):
            message = (
                f"The same inputs then change {count:,} of the {words.count(ours[name].size, 'element')} of {name}."
            )
            yield Finding.of("wrong_output", message, **at_flags(other.schedule, name, differs))
