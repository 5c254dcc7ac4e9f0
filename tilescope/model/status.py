"""The exit status of every command, from what came of the work that it was asked for."""

from collections.abc import Iterable

from tilescope.base.errors import BadInput, Lacking, NoCase, OperatorError, Rejected, TooLarge
from tilescope.model.diagnostics import ExitStatus, Report
from tilescope.model.premises import Cause

Outcome = Report | Rejected | OSError | ExitStatus | None  # None for what was skipped
_WORST_FIRST = (ExitStatus.FAILED, ExitStatus.UNUSABLE, ExitStatus.UNCHECKED, ExitStatus.PASSED)


def exit_status(outcomes: Iterable[Outcome]) -> ExitStatus:
    """That of the worst outcome. If all were skipped, nothing was checked."""
    statuses = {_status_of(outcome) for outcome in outcomes if outcome is not None}
    return min(statuses, key=_WORST_FIRST.index, default=ExitStatus.UNCHECKED)


def _status_of(outcome: Report | Rejected | OSError | ExitStatus) -> ExitStatus:
    match outcome:
        case Report():
            return outcome.status
        case Lacking() | TooLarge() | NoCase():
            return ExitStatus.UNCHECKED
        case BadInput() | OperatorError() | OSError():
            return ExitStatus.UNUSABLE
        case Rejected():
            return ExitStatus.UNCHECKED if outcome.is_doubt else ExitStatus.FAILED
    return outcome


def row_status(outcome: Outcome) -> ExitStatus | None:
    """In a file, a row that cannot be read is a rejected case, and one that is too large to try is skipped."""
    if outcome is None or (isinstance(outcome, TooLarge) and outcome.limit == "size"):
        return None
    return ExitStatus.FAILED if isinstance(outcome, BadInput) else _status_of(outcome)


def sample_status(outcome: Report | Rejected) -> ExitStatus | None:
    """A search passes over a case that is too much for it, or on which its check cannot tell."""
    if isinstance(outcome, Report) and outcome.status is ExitStatus.UNCHECKED and not outcome.of("doubt"):
        is_lacking = any(reason.cause is Cause.LACKING for reason in outcome.unchecked.values())
        return ExitStatus.UNCHECKED if is_lacking else None
    return None if isinstance(outcome, TooLarge) else _status_of(outcome)
