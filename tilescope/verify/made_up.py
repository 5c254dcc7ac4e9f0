"""Tells which errors rest on the values that Tilescope made up for an integer input, such as an index."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from tilescope.base import words
from tilescope.base.arithmetic import Array
from tilescope.base.dtypes import numpy_dtype
from tilescope.base.errors import Rejected
from tilescope.host.planning import Plan
from tilescope.model.diagnostics import Finding
from tilescope.model.finding_kinds import STOPPING_FAULTS
from tilescope.model.premises import Origin, Premise, Subject
from tilescope.values.inputs import Inputs

_MOST_ELEMENTS = 2**22
# A declared range vouches for each index, but does not say whether two may be equal.
_FROM_REPEATS = ("write_overlap", "unwritten_output")
_FROM_ANY = (
    *_FROM_REPEATS,
    *("read_out_of_bounds", "write_out_of_bounds", "buffer_overrun", "uninitialised_read"),
    *("misaligned_ub", "integer_overflow", *STOPPING_FAULTS),
)


def marked(plan: Plan, findings: list[Finding], findings_of: Callable[[Plan], list[Finding]]) -> list[Finding]:
    """An error that is gone when such inputs hold zeros, or count up from zero, is a doubt."""
    if not plan.is_recorded or not (names := _made_up_integers(plan)) or plan.kernel.past_limit(_MOST_ELEMENTS):
        return findings
    declared = [item.name for item in plan.case.operator.inputs if item.within and not item.guessed_within]
    unbounded = [name for name in names if name not in declared]
    open_to_doubt = _FROM_ANY if unbounded else _FROM_REPEATS
    suspects = {(one.name, one.source) for one in findings if one.severity == "error" and one.name in open_to_doubt}
    gone: set[tuple[str, str | None]] = set()
    for data in _tame_inputs(plan, names) if suspects else ():
        with suppress(Rejected):
            tame = replace(plan, data=data)
            left = {error.name for error in findings_of(tame) if error.severity == "error"}
            gone |= {one for one in suspects if one[0] not in {*left, *tame.schedule.unchecked}} - _hidden(
                suspects, left
            )
        if gone == suspects:
            break
    blamed = tuple(unbounded or names)
    question = (
        f"It rests on made-up values of {words.listed(blamed)}, and goes away with others: "
        "if those are indices, give real ones as data, or declare their range with `within`."
    )
    premise = Premise(Subject.INPUT_VALUES, Origin.ASSUMED, blamed, question)
    return [one.resting_on(premise) if (one.name, one.source) in gone else one for one in findings]


def _hidden(suspects: set[tuple[str, str | None]], left: set[str]) -> set[tuple[str, str | None]]:
    """A run that dies shows nothing of what would have come after."""
    return suspects if left.intersection(STOPPING_FAULTS) else set()


def _made_up_integers(plan: Plan) -> list[str]:
    case, given = plan.case, plan.given
    return [name for name in case.inputs if "int" in case.dtype_of(name) and name not in (*case.values, *given)]


def _tame_inputs(plan: Plan, names: Sequence[str]) -> Iterator[dict[str, Array]]:
    case = plan.case
    others = dict(plan.data) or Inputs(case, "positive").whole()
    for step in (0, 1):
        counting = {name: step * np.arange(case.sizes[name]).reshape(case.inputs[name]) for name in names}
        yield others | {name: np.asarray(array, numpy_dtype(case.dtype_of(name))) for name, array in counting.items()}
