"""Findings: derived from the schedule, and never from knowing the operator."""

from collections.abc import Sequence
from dataclasses import replace

from tilescope.base import limits, turns
from tilescope.checks.addresses import address_findings, unchecked_addresses
from tilescope.checks.cache_lines import cache_line_findings
from tilescope.checks.copy_rules import copy_rule_findings
from tilescope.checks.fields import field_findings
from tilescope.checks.made_up import marked
from tilescope.checks.tiling_dependence import tiling_dependence
from tilescope.checks.ub import ub_findings
from tilescope.checks.waste import waste_findings
from tilescope.host.planning import Plan
from tilescope.model.diagnostics import Finding, Report
from tilescope.model.finding_kinds import FAULTS, SEVERITIES
from tilescope.schedule.protocol import Schedule

__all__ = ["FAULTS", "Finding", "Report", "check", "check_faults"]


def check(plan: Plan, *, simulate_up_to: int = limits.SIMULATED_ELEMENTS) -> Report:
    """Every finding of a plan. Values are checked in full only if no tensor has over `simulate_up_to` elements."""
    return check_faults(plan, simulate_up_to, waste_findings(plan))


def check_faults(plan: Plan, simulate_up_to: int, others: Sequence[Finding] = ()) -> Report:
    """`others` are findings from elsewhere, which take their places among these."""
    schedule = plan.schedule
    findings = [*field_findings(plan), *marked(plan, _of_schedule(plan), _of_schedule)]
    most = min(simulate_up_to, limits.SIMULATED_ELEMENTS)
    with turns.turn(plan.elements_made(most)):
        values = plan.kernel.check_values(most, findings, _of_events)
        findings += values.findings
        findings += tiling_dependence(plan, most, findings)
    findings += [*copy_rule_findings(schedule), *others]
    findings.sort(key=lambda finding: (SEVERITIES.index(finding.severity), finding.name == "wrong_output"))
    if schedule.takes_turns or schedule.source:
        queued = schedule.takes_turns
        findings = [replace(one, takes_turns=queued, source=one.source or schedule.source) for one in findings]
    unchecked = values.unchecked | unchecked_addresses(schedule)
    found = {finding.name for finding in findings if finding.accuses}
    return Report(findings, {name: why for name, why in unchecked.items() if name not in found})


def _of_schedule(plan: Plan) -> list[Finding]:
    return _of_events(plan.schedule)


def _of_events(schedule: Schedule) -> list[Finding]:
    return [*schedule.faults, *ub_findings(schedule), *address_findings(schedule), *cache_line_findings(schedule)]
