"""Made-up values as a premise: where they are indices or coordinates, they may point anywhere."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import numpy as np

from tilescope.base import limits, words
from tilescope.base.arithmetic import Array
from tilescope.base.dtypes import numpy_dtype
from tilescope.base.errors import Rejected
from tilescope.host.planning import Plan
from tilescope.model.case import Case
from tilescope.model.diagnostics import Finding
from tilescope.model.finding_kinds import STOPPING_FAULTS
from tilescope.model.premises import Answer, Premise, Subject
from tilescope.values.inputs import Inputs, free_floats
from tilescope.verify.doubts.inquiry import RERUN_ELEMENTS, Explained, Inquiry, accesses_to, assumption

# A declared range vouches for each index, but does not say whether two may be equal.
_FROM_REPEATS = ("write_overlap", "unwritten_output")
_FROM_COORDINATES = ("read_out_of_bounds", "write_out_of_bounds")
_FROM_INDICES = (
    *(*_FROM_REPEATS, *_FROM_COORDINATES, "buffer_overrun", "uninitialised_read"),
    *("missing_sync", "misaligned_ub", "integer_overflow", *STOPPING_FAULTS),
)


def made_up(inquiry: Inquiry) -> Explained:
    plan, case = inquiry.plan, inquiry.case
    if not plan.is_recorded or plan.kernel.past_limit(RERUN_ELEMENTS):
        return
    integers = [name for name in case.inputs if "int" in case.dtype_of(name)]
    integers = [name for name in integers if name not in (*case.values, *plan.given)]
    declared = [item.name for item in case.operator.inputs if item.within and not item.guessed_within]
    unbounded = [name for name in integers if name not in declared]
    suspects = [one for one in inquiry.errors if one.name in (_FROM_INDICES if unbounded else _FROM_REPEATS)]
    # Without shadows junk shows only in results, where a zero hides it from a minimum or a test. Ones do not.
    hidden = [one for one in suspects if one.name == "uninitialised_read" and not plan.kernel.has_shadows]
    gone = inquiry.gone_in(with_plain_integers(plan, integers), [one for one in suspects if one not in hidden])
    if gone := gone + inquiry.gone_in(islice(with_plain_integers(plan, integers), 2, None), hidden):
        likeliest = [item.name for item in case.operator.inputs if item.within and item.name in unbounded]
        yield _premise(case, likeliest or unbounded or integers), gone + _consequences(inquiry, gone)
    suspects = [one for one in inquiry.errors if one.name in _FROM_COORDINATES and one.tensor and one not in gone]
    for name in reversed(free_floats(case)) if suspects else ():
        # The access must still be made, only elsewhere: a branch that zeros skip is no coordinate's doing.
        other = _holding(plan, {name: np.zeros(case.inputs[name])})
        moved = [] if name in plan.given else [one for one in suspects if _reaches(other, one)]
        if gone := inquiry.gone_in([other], moved):
            yield _premise(case, [name]), gone + _consequences(inquiry, gone)


def with_plain_integers(plan: Plan, names: Sequence[str]) -> Iterator[Plan]:
    """The integers among these inputs hold zeros, then count up from zero, and then hold ones."""
    case = plan.case
    integers = [name for name in names if "int" in case.dtype_of(name) and name not in case.values]
    for start, step in ((0, 0), (0, 1), (1, 0)) if integers else ():
        counting = {name: start + step * np.arange(case.sizes[name]).reshape(case.inputs[name]) for name in integers}
        yield _holding(plan, counting)


def _holding(plan: Plan, values: dict[str, Array]) -> Plan:
    typed = {name: np.asarray(array, numpy_dtype(plan.case.dtype_of(name))) for name, array in values.items()}
    return replace(plan, data=Inputs(plan.case, "positive", given={**plan.data, **typed}).whole(), golden=None)


def _reaches(plan: Plan, error: Finding) -> bool:
    with suppress(Rejected):
        accesses = accesses_to(plan, error.tensor or "", writes=error.name == "write_out_of_bounds")
        return any(plan.schedule.sites[site].source == error.source for site in np.unique(accesses.site))
    return False


def _consequences(inquiry: Inquiry, gone: Sequence[Finding]) -> list[Finding]:
    """Plain values can hide a wrong result, so that is a doubt only where no other error is left to explain it."""
    left = [error for error in inquiry.errors if error not in gone]
    return left if all(error.kind.topic == "value" for error in left) else []


def _premise(case: Case, names: Sequence[str]) -> Premise:
    question = f"It rests on made-up values of {words.listed(names)}, and goes away with others: what are real ones?"
    answers = [Answer("values" if case.sizes[name] <= limits.STATED_VALUES else "data", name, "") for name in names]
    return assumption(Subject.INPUT_VALUES, question, *answers)
