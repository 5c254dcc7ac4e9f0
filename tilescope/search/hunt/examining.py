"""What one try of a hunt shows."""

from dataclasses import replace
from typing import NamedTuple

from tilescope.base import effort
from tilescope.base.errors import Lacking, OperatorError, Rejected, TooLarge
from tilescope.checks import Report
from tilescope.engine.evaluation import Evaluation, evaluate_quietly
from tilescope.engine.fields import field_findings
from tilescope.engine.silencing import silenced
from tilescope.model.case import Case
from tilescope.model.registry import is_compiled
from tilescope.search.hunt.bounds import elements_of, is_huge

_KERNEL_SECONDS = 2
_QUICK_ELEMENTS = 2**12


class Examined(NamedTuple):
    mode: str
    report: Report
    not_run: Rejected | None = None  # a limit or a gap of Tilescope's, which says nothing about the operator
    events: int = 0
    key: int | None = None


def examine(case: Case, budget: int) -> Examined:
    """A kernel that cannot run its own plan is a finding; a refusal raises."""
    with effort.at_most(_KERNEL_SECONDS):
        result = evaluate_quietly(case, "findings", budget)
    if _may_only_be_slow(case, result):
        if is_huge(case):
            return Examined("", Report([], {}), TooLarge("The kernel takes too long on a case of this size."))
        result = evaluate_quietly(case, "findings", budget)
    mode, problem = result.plan.mode if result.plan else "", result.problem
    if result.plan and result.report:
        events = len(result.plan.schedule.summary.kind) if result.plan.is_recorded else 0
        return Examined(mode, _causes(case, result.report), None, events, result.plan.tiling_key)
    if result.plan and result.too_large and result.plan.overflows:
        return Examined(mode, silenced(case.operator.folder, Report(list(field_findings(result.plan)), {})))
    if _says_nothing(case, result):
        return Examined(mode, Report([], {}), problem)
    if breakdown := result.breakdown:
        return Examined(mode, silenced(case.operator.folder, Report([breakdown], {})))
    raise problem or Rejected("The case was not checked.")


def _may_only_be_slow(case: Case, result: Evaluation) -> bool:
    """A long loop looks endless in the little time that a try has."""
    names = {one.name for one in result.report.findings if one.accuses} if result.report else set()
    is_large = is_compiled(case.op) and elements_of(case) > _QUICK_ELEMENTS
    return is_large and "hang" in names and "integer_overflow" not in names


def _says_nothing(case: Case, result: Evaluation) -> bool:
    """C++ that our compiler and headers refuse may well build with CANN's."""
    is_unbuilt = is_compiled(case.op) and isinstance(result.problem, OperatorError)
    return result.too_large or is_unbuilt or isinstance(result.problem, Lacking)


def _causes(case: Case, report: Report) -> Report:
    """Without the errors that only follow from another, each of which would be shrunk at length."""
    names = {finding.name for finding in report.findings if finding.accuses}
    if "integer_overflow" in {*names, *(one.name for one in report.silenced)} and is_huge(case):
        return replace(report, findings=[one for one in report.findings if one.name == "integer_overflow"])
    if "unwritten_output" in names and is_compiled(case.op):
        return replace(report, findings=[one for one in report.findings if one.name != "wrong_output"])
    return report
