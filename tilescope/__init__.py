"""Tilescope: see how Ascend NPU operators split their work. docs/api.md describes every name here."""

from tilescope.case import Case
from tilescope.checks import Finding, check
from tilescope.cost import estimate
from tilescope.errors import Rejected
from tilescope.links import link
from tilescope.planning import Plan, plan
from tilescope.registry import load_operators, operators
from tilescope.running import Run, run
from tilescope.search.comparing import compare
from tilescope.search.hunting import hunt
from tilescope.search.sweeping import sweep
from tilescope.structs import decode, encode
from tilescope.surveying import survey
from tilescope.views.stepping import origin

__all__ = [
    "Case",
    "Finding",
    "Plan",
    "Rejected",
    "Run",
    "check",
    "compare",
    "decode",
    "encode",
    "estimate",
    "hunt",
    "link",
    "load_operators",
    "operators",
    "origin",
    "plan",
    "run",
    "survey",
    "sweep",
]
