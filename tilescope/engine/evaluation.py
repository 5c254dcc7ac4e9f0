"""The one way in which records, surveys, sweeps, hunts and comparisons plan and check a case."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from tilescope.base import limits, progress
from tilescope.base.errors import HostDied, Lacking, OperatorError, Rejected, TooLarge
from tilescope.checks import Finding, Report
from tilescope.engine.checking import check_faults
from tilescope.engine.running import Run, run
from tilescope.host.planning import Plan, plan
from tilescope.model.case import Case
from tilescope.model.finding_kinds import KINDS
from tilescope.verify.doubts.case import guess_in

Depth = Literal["plan", "figures", "faults", "findings"]  # each includes those before it; the last adds waste
OPERATOR_ERROR = "operator_error"


@dataclass
class Evaluation:
    """As much as could be had, and the `problem` that stopped the rest."""

    case: Case | None = None
    plan: Plan | None = None
    run: Run | None = None
    report: Report | None = None
    problem: Rejected | None = None

    @property
    def too_large(self) -> bool:
        return isinstance(self.problem, TooLarge)

    @property
    def breakdown(self) -> Finding | None:
        """The problem as a finding, if it is the operator's own and not a refusal or a limit."""
        if (problem := self.problem) is None:
            return None
        if isinstance(problem, HostDied):
            advice = KINDS[OPERATOR_ERROR].advice
            died = Finding.of(problem.fault, problem.brief, 1, "launches", advice=advice, source=problem.source)
            return died.resting_on(guess) if self.case and (guess := guess_in(self.case)) else died
        if isinstance(problem, TooLarge | Lacking) or not (self.plan or isinstance(problem, OperatorError)):
            return None
        message = str(problem) if isinstance(problem, OperatorError) else f"The kernel cannot run this plan: {problem}"
        return Finding.of(OPERATOR_ERROR, message, 1, "launches")


def evaluate(
    case: Plan | Case | Mapping[str, Any],
    edit: Mapping[str, Any] | None = None,
    depth: Depth = "findings",
    budget: int = limits.SIMULATED_ELEMENTS,
    data: Mapping[str, Any] | None = None,
    expect: Mapping[str, Any] | None = None,
) -> Evaluation:
    """Never raises Rejected. Values are checked if no tensor has over `budget` elements."""
    result = Evaluation()
    try:
        result.case = case.case if isinstance(case, Plan) else Case.from_dict(case)
        result.plan = case if isinstance(case, Plan) else plan(result.case, edit)
        if depth == "figures":
            _ = result.plan.stats
        elif depth == "faults":
            result.report = check_faults(result.plan, budget)
            _ = result.plan.stats
        elif depth == "findings":
            result.run = run(result.plan, data, expect=expect)
            result.plan = result.run.plan
            result.report = result.run.report = result.run.checked(budget)
    except Rejected as problem:
        result.run, result.problem = None, problem
        is_of_the_host = not result.plan and type(problem) in (Rejected, HostDied)
        if is_of_the_host and result.case and (guess := guess_in(result.case)):
            result.problem = problem.copied(f" {guess.question}")
            result.problem.is_doubt = True
    return result


def evaluate_quietly(case: Case, depth: Depth, budget: int = 0) -> Evaluation:
    """For a search, which reports its own progress."""
    if depth == "plan":  # which has none to report
        return evaluate(case, depth=depth)
    with progress.listening(lambda task, done: None):
        return evaluate(case, depth=depth, budget=budget)
