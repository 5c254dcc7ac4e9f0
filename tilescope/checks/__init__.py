"""Findings: derived from the schedule, and never from knowing the operator."""

from tilescope.base import limits
from tilescope.checks.addresses import address_findings, unchecked_addresses
from tilescope.checks.copy_rules import copy_rule_findings
from tilescope.checks.finding import FAULTS, SEVERITIES, Finding, Report
from tilescope.checks.values import value_findings
from tilescope.checks.waste import waste_findings
from tilescope.host.planning import Plan
from tilescope.kernels.nests.simulator import past_limit

__all__ = ["FAULTS", "Finding", "Report", "check"]


def check(plan: Plan, *, simulate_up_to: int = limits.SIMULATED_ELEMENTS) -> Report:
    """Every finding of a plan. Values are checked in full only if no tensor has over `simulate_up_to` elements."""
    schedule = plan.schedule
    findings, unchecked = list(address_findings(schedule)), unchecked_addresses(schedule)
    too_large = past_limit(schedule, min(simulate_up_to, limits.SIMULATED_ELEMENTS))
    findings += list(value_findings(schedule, not too_large, findings))
    if too_large:
        stores = schedule.census.of_kind("store")
        gathers = any(not operand.is_plain for _, store in stores for operand in store.operands)
        names = ["wrong_output", "uninitialised_read", *["buffer_overrun"] * gathers]
        unchecked |= dict.fromkeys(names, f"{too_large} Only a few tiles were traced.")
    findings += [*copy_rule_findings(schedule), *waste_findings(schedule, plan.stats)]
    findings.sort(key=lambda finding: (SEVERITIES.index(finding.severity), finding.name == "wrong_output"))
    found = {finding.name for finding in findings}
    return Report(findings, {name: why for name, why in unchecked.items() if name not in found})
