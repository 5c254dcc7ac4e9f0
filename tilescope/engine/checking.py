"""Gathers a plan's findings: those of its schedule, and those of its values."""

from collections.abc import Sequence
from dataclasses import replace

from tilescope.base import limits, turns
from tilescope.checks import event_findings
from tilescope.checks.addresses import unchecked_addresses
from tilescope.checks.copy_rules import copy_rule_findings
from tilescope.cost.waste import waste_findings
from tilescope.engine.fields import field_findings
from tilescope.host.planning import Plan
from tilescope.model.diagnostics import Finding, Report
from tilescope.model.finding_kinds import SEVERITIES
from tilescope.verify.made_up import marked
from tilescope.verify.verdict import with_values


def check(plan: Plan, *, simulate_up_to: int = limits.SIMULATED_ELEMENTS) -> Report:
    """Every finding of a plan. Values are checked in full only if no tensor has over `simulate_up_to` elements."""
    return check_faults(plan, simulate_up_to, waste_findings(plan))


def check_faults(plan: Plan, simulate_up_to: int, others: Sequence[Finding] = ()) -> Report:
    """`others` are findings from elsewhere, which take their places among these."""
    schedule = plan.schedule
    known = [*field_findings(plan), *marked(plan, _of_schedule(plan), _of_schedule)]
    most = min(simulate_up_to, limits.SIMULATED_ELEMENTS)
    with turns.turn(plan.elements_made(most)):
        values = with_values(plan, most, known)
    findings = [*values.findings, *copy_rule_findings(schedule), *others]
    findings.sort(key=lambda finding: (SEVERITIES.index(finding.severity), finding.name == "wrong_output"))
    if schedule.takes_turns or schedule.source:
        queued = schedule.takes_turns
        findings = [replace(one, takes_turns=queued, source=one.source or schedule.source) for one in findings]
    unchecked = values.unchecked | unchecked_addresses(schedule)
    found = {finding.name for finding in findings if finding.accuses}
    return Report(findings, {name: why for name, why in unchecked.items() if name not in found})


def _of_schedule(plan: Plan) -> list[Finding]:
    return event_findings(plan.schedule)
