"""Gathers a plan's findings: those of its schedule, and those of its values."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from tilescope.base import limits, memory_gate
from tilescope.checks import event_findings
from tilescope.checks.addresses import unchecked_addresses
from tilescope.checks.copy_rules import copy_rule_findings
from tilescope.cost.waste import waste_findings
from tilescope.engine.fields import field_findings
from tilescope.engine.silencing import silenced
from tilescope.host.planning import Plan
from tilescope.model.diagnostics import Finding, Report
from tilescope.model.finding_kinds import SEVERITIES
from tilescope.verify.doubts import doubted
from tilescope.verify.doubts.inquiry import Inquiry
from tilescope.verify.doubts.matmul_plan import under_other_plans
from tilescope.verify.golden import held_against
from tilescope.verify.specification import inference_findings
from tilescope.verify.verdict import with_values


def check(plan: Plan, *, simulate_up_to: int = limits.SIMULATED_ELEMENTS) -> Report:
    """Every finding of a plan. Values are checked in full only if no tensor has over `simulate_up_to` elements."""
    return check_faults(plan, simulate_up_to, waste_findings(plan))


def check_faults(plan: Plan, simulate_up_to: int, others: Sequence[Finding] = ()) -> Report:
    """`others` are findings from elsewhere, which take their places among these."""
    schedule, judge = plan.schedule, partial(_as_stated, most=min(simulate_up_to, limits.SIMULATED_ELEMENTS))
    report = judge(plan)
    findings, left_open = under_other_plans(Inquiry(plan, report.findings, judge), simulate_up_to)
    findings = [*doubted(plan, findings, judge), *inference_findings(plan.case), *others]
    findings.sort(key=lambda finding: (SEVERITIES.index(finding.severity), finding.name == "wrong_output"))
    if schedule.takes_turns or schedule.source:
        queued = schedule.takes_turns
        findings = [replace(one, takes_turns=queued, source=one.source or schedule.source) for one in findings]
    if schedule.mix.cube:
        findings = [
            one if one.core is None else replace(one, core_name=schedule.core_name(one.core)) for one in findings
        ]
    unchecked = report.unchecked | left_open | unchecked_addresses(schedule)
    report = silenced(plan.case.operator.folder, Report(findings, unchecked))
    found = {finding.name for finding in report.findings if finding.accuses}
    return replace(report, unchecked={name: why for name, why in report.unchecked.items() if name not in found})


def _as_stated(plan: Plan, most: int) -> Report:
    """As if every premise held."""
    known = [*field_findings(plan), *event_findings(plan.schedule)]
    with memory_gate.admitted(plan.elements_made(limits.SIMULATED_ELEMENTS if plan.golden else most)):
        report = with_values(plan, most, known)
        report = held_against(report, plan, plan.golden) if plan.golden else report
    return Report([*report.findings, *copy_rule_findings(plan.schedule)], report.unchecked)
