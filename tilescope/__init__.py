"""Tilescope: see how Ascend NPU operators split their work. docs/api.md describes every name here."""

from tilescope.case import Case
from tilescope.checks import Finding, check
from tilescope.errors import Rejected
from tilescope.links import link
from tilescope.planning import Plan, plan
from tilescope.registry import load_operators, operators
from tilescope.running import Run, run
from tilescope.search.comparing import compare
from tilescope.search.hunting import hunt
from tilescope.search.sweeping import sweep

__all__ = [
    "Case",
    "Finding",
    "Plan",
    "Rejected",
    "Run",
    "check",
    "compare",
    "hunt",
    "link",
    "load_operators",
    "operators",
    "plan",
    "run",
    "sweep",
]
