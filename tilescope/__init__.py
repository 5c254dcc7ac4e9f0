"""Tilescope: see how Ascend NPU operators split their work. docs/api.md describes every name here."""

from tilescope.base.errors import Rejected
from tilescope.checks import Finding
from tilescope.cost import estimate
from tilescope.engine.checking import check
from tilescope.engine.launching import kernel, out
from tilescope.engine.loading import load_operators
from tilescope.engine.running import Run, run
from tilescope.engine.silencing import ignoring
from tilescope.formats.links import link
from tilescope.formats.structs import decode, encode
from tilescope.host.planning import Plan, plan
from tilescope.model.case import Case
from tilescope.model.registry import operators
from tilescope.search.advice.suggesting import suggest
from tilescope.search.comparing import compare
from tilescope.search.hunt.hunting import hunt
from tilescope.search.survey.surveying import survey
from tilescope.search.sweep.sweeping import sweep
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
    "ignoring",
    "kernel",
    "link",
    "load_operators",
    "operators",
    "origin",
    "out",
    "plan",
    "run",
    "suggest",
    "survey",
    "sweep",
]
