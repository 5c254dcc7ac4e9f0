"""Findings: derived from the schedule, and never from knowing the operator."""

from tilescope.checks.addresses import address_findings
from tilescope.checks.cache_lines import cache_line_findings
from tilescope.checks.ub import ub_findings
from tilescope.model.diagnostics import Finding, Report
from tilescope.model.finding_kinds import FAULTS
from tilescope.schedule.protocol import Schedule

__all__ = ["FAULTS", "Finding", "Report", "event_findings"]


def event_findings(schedule: Schedule) -> list[Finding]:
    """Those that other input values may change, by taking the kernel down other branches."""
    return [*schedule.faults, *ub_findings(schedule), *address_findings(schedule), *cache_line_findings(schedule)]
