"""The findings of a case that a search made up, on which an operator's own code may well fail."""

from tilescope.base import progress
from tilescope.base.errors import OperatorError, Rejected, TooLarge
from tilescope.checks import Finding, Report, check
from tilescope.host.planning import Plan, plan
from tilescope.model.case import Case

CRASH = "operator_error"


def quiet_check(made: Plan, simulate_up_to: int) -> Report:
    with progress.listening(lambda task, done: None):  # the search reports its own
        return check(made, simulate_up_to=simulate_up_to)


def examine(case: Case, simulate_up_to: int) -> tuple[str, Report]:
    """The mode and the report. A crash, or a kernel that cannot run its own plan, is a finding; a refusal raises."""
    mode = ""
    try:
        made = plan(case)
        mode = made.mode
        return mode, quiet_check(made, simulate_up_to)
    except Rejected as error:
        if isinstance(error, TooLarge) or not (mode or isinstance(error, OperatorError)):
            raise
        message = str(error) if isinstance(error, OperatorError) else f"The kernel cannot run this plan: {error}"
        advice = "Mend the operator, or make its tiling refuse this case."
        return mode, Report([Finding(CRASH, "error", message, advice, 1, "launches")], {})
