"""Turns into doubts exactly those errors that need an assumption of Tilescope's.

Each module looks at one premise of a verdict. It says which errors the premise explains, mostly by running the case
again as it would be if the truth were otherwise, and gives the question that would settle it.
"""

from collections.abc import Callable

from tilescope.host.planning import Plan
from tilescope.model.diagnostics import Finding, Report
from tilescope.model.registry import is_built_in
from tilescope.verify.doubts import case, fitting, input_values, output_contents, output_shapes
from tilescope.verify.doubts.inquiry import Inquiry

# A doubt asks one question: that of the first premise which explains it.
_PREMISES = (
    *(case.guessed, fitting.first_guess, output_shapes.assumed, case.broadcast),
    *(output_contents.unfilled, input_values.made_up),
)


def doubted(plan: Plan, findings: list[Finding], judge: Callable[[Plan], Report]) -> list[Finding]:
    """`judge` checks another plan, and doubts nothing."""
    for assumptions_of in () if is_built_in(plan.case.operator) else _PREMISES:
        if not (inquiry := Inquiry(plan, findings, judge)).errors:
            break
        for premise, explained in assumptions_of(inquiry):
            findings = [one.resting_on(premise) if one in explained else one for one in findings]
    return findings
