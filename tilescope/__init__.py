"""Tilescope: see how Ascend NPU operators split their work. docs/api.md describes every name here."""

from tilescope.case import Case
from tilescope.checks import Finding, check
from tilescope.errors import Rejected
from tilescope.links import link
from tilescope.planning import Plan, plan
from tilescope.registry import load_operators, operators
from tilescope.running import Run, run
from tilescope.search.hunting import hunt

__all__ = [
    "Case",
    "Finding",
    "Plan",
    "Rejected",
    "Run",
    "check",
    "hunt",
    "link",
    "load_operators",
    "operators",
    "plan",
    "run",
]
