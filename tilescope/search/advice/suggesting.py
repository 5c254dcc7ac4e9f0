"""Suggestions: of the changes tried, those that do the same work, have no error, and save a tenth or more."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from tilescope.base import limits, progress, words
from tilescope.base.errors import Rejected
from tilescope.base.translation import phrase
from tilescope.cost import Estimate, duration, estimate
from tilescope.engine.evaluation import evaluate, evaluate_quietly
from tilescope.formats.records import case_keys
from tilescope.host.planning import Plan, plan
from tilescope.model.case import Case
from tilescope.model.constants import Constant, Role
from tilescope.model.registry import is_compiled
from tilescope.search.advice.changes import DROP_EDITS, Change, changes_for
from tilescope.search.advice.hints import hints
from tilescope.search.advice.sameness import does_same_work
from tilescope.search.advice.tuning import Tuned, Tuner

WORTH_SUGGESTING = 0.9  # of the plan's time, at most


@dataclass(frozen=True)
class Suggestion:
    change: str
    case: Case
    microseconds: float
    saving: float  # as a share of the plan's time
    asks: str  # what the user must do for it
    verdict: str  # of the changed case: it has no error, and this says how far that was checked
    moves_data: bool = False  # it pays only if the tensors are kept in the new arrangement anyway
    diff: str = ""  # of the user's source, which is never written to

    def __str__(self) -> str:
        return f"{self.change}: about {duration(self.microseconds)}, {words.percent(min(self.saving, 0.99))} less"

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | case_keys(self.case)


@dataclass(frozen=True)
class Advice:
    time: Estimate
    suggestions: list[Suggestion]  # the fastest first
    untried: int = 0  # for lack of time
    hints: tuple[str, ...] = ()  # what would help, but could not be tried
    is_worth_tuning: bool = False  # its constants were not tried, and might help
    fault: str = ""  # the case's own verdict, if an error in it may be why nothing is offered

    @property
    def summary(self) -> str:
        """What came of the search, and why if that is nothing."""
        if self.is_worth_tuning:
            return phrase("Other constants might save a tenth or more: `tilescope suggest` tries them.")
        is_tuned = any(one.diff for one in self.suggestions)
        opening = phrase("Not tried, after the best change: {hints}") if is_tuned else phrase("Not tried: {hints}")
        hints = phrase(opening, hints=words.sentences(*self.hints)) if self.hints else ""
        return words.sentences(self._outcome, hints)

    @property
    def _outcome(self) -> str:
        more = phrase(" There was no time to try {untried:,} more.", untried=self.untried) if self.untried else ""
        if self.suggestions:
            return phrase(
                "{changes} would save a tenth or more.{more}",
                changes=words.count(len(self.suggestions), "change"),
                more=more,
            )
        if self.fault:
            return phrase(
                "No suggestion: the kernel has an error on this case ({verdict}). Mend that first.", verdict=self.fault
            )
        if self.time.floor > WORTH_SUGGESTING * self.time.microseconds:
            return phrase("No suggestion: so near its floor, no change can save a tenth.")
        return phrase(
            "No suggestion: no change that was tried does the same work with no error and saves a tenth.{more}",
            more=more,
        )


class _Timed(NamedTuple):
    change: Change
    case: Case
    microseconds: float


def suggest(plan: Plan | Case | Mapping[str, Any]) -> list[Suggestion]:
    """Changes that do the same work in at most nine tenths of the estimated time, the fastest first."""
    return advise(plan, tuning_seconds=limits.TUNING_SECONDS).suggestions


def timer(seconds: float, in_a_worker: bool) -> Callable[[], bool]:
    """Tells whether the time is up. A busy machine changes no result, except where kernels run in another process."""
    clock = time.monotonic if in_a_worker else time.thread_time
    end = clock() + seconds
    return lambda: clock() > end


def advise(
    given: Plan | Case | Mapping[str, Any],
    seconds: float = limits.ADVICE_SECONDS,
    simulate_up_to: int = limits.ADVISED_ELEMENTS,
    tuning_seconds: float = 0,
) -> Advice:
    """Changes are timed for `seconds`, and checked for as long again. Most loop nests need far less.

    A C++ operator's constants are tried first, until `tuning_seconds` from now. A slow first build leaves a third.
    """
    began = time.monotonic()
    made = given if isinstance(given, Plan) else plan(given)
    own = estimate(made)
    if own.floor > WORTH_SUGGESTING * own.microseconds:
        return Advice(own, [])
    if not is_compiled(made.case.op) or made.edit:
        return _advise_on_the_case(made, own, seconds, simulate_up_to)
    if not tuning_seconds:
        return replace(_advise_on_the_case(made, own, seconds, simulate_up_to), is_worth_tuning=True)
    allowed = max(began + tuning_seconds - time.monotonic(), tuning_seconds / 3)
    tuner, is_over = Tuner(made, timer(allowed, in_a_worker=True)), timer(allowed + seconds / 2, in_a_worker=True)
    tuned = [one for one in tuner.run() if one.microseconds <= WORTH_SUGGESTING * own.microseconds]
    others = _advise_on_the_case(made, own, seconds / 4, simulate_up_to, is_over)
    suggestions = [*(_of_constants(made.case, own, one) for one in tuned), *others.suggestions]
    left = tuple(hints(tuned[0].plan if tuned else made))
    suggestions.sort(key=lambda one: one.microseconds)
    fault = "" if suggestions else tuner.witnesses.fault
    return Advice(own, suggestions, tuner.untried + others.untried, left, fault=fault)


def _of_constants(case: Case, own: Estimate, tuned: Tuned) -> Suggestion:
    constants, changed = case.operator.constants, tuned.plan.case
    new = {name: changed.constant(name) for name in constants if changed.constant(name) != case.constant(name)}
    change = words.clauses(*(_told(constants[name], value) for name, value in new.items()))
    asks = phrase("Make this change in your source. Tensors and results stay as they are.")
    saving, diff = 1 - tuned.microseconds / own.microseconds, constants.diff(case.constants, changed.constants)
    return Suggestion(change, changed, tuned.microseconds, saving, asks, tuned.verdict, diff=diff)


def _told(constant: Constant, value: int) -> str:
    if constant.role is Role.BARRIER:
        return phrase("Remove the barrier at {source}", source=constant.source)
    if constant.role is Role.BLOCKS:
        return phrase("Launch {cores} at {source}", cores=words.count(value, "core"), source=constant.source)
    if constant.role is Role.BUFFERS:
        return phrase("Give each queue {buffers}", buffers=words.count(value, "buffer"))
    return phrase("Set {name} to {value}", name=constant.name, value=value)


def _advise_on_the_case(
    made: Plan, own: Estimate, seconds: float, simulate_up_to: int, is_over: Callable[[], bool] = bool
) -> Advice:
    candidates = list(_candidates(made, own))
    timed: list[_Timed] = []
    seen, is_up = {_identity(made)}, timer(seconds, is_compiled(made.case.op))
    for change, case in candidates:
        if is_up():
            break
        with progress.step(phrase("Trying changes"), len(timed) / len(candidates)), progress.until(is_over):
            timed.append(_Timed(change, case, _time_of(case, seen)))
    with progress.step(phrase("Checking the changes that save time"), 1):
        suggestions, unjudged = _sound(
            made, own, timed, simulate_up_to, timer(seconds, is_compiled(made.case.op)), is_over
        )
    return Advice(own, suggestions, len(candidates) - len(timed) + unjudged)


def _candidates(made: Plan, own: Estimate) -> Iterator[tuple[Change, Case]]:
    if made.edit:
        yield DROP_EDITS, made.case
    floors = own.ideal.microseconds()
    for change in changes_for(made.case, promising=int(floors.argmin()) + 1):
        with suppress(Rejected):
            case = change.apply(made.case)
            if floors[: case.cores].min() <= WORTH_SUGGESTING * own.microseconds:
                yield change, case


def _identity(made: Plan) -> str:
    """Plans that are equal in this take the same time."""
    case = made.case
    return repr((made.to_dict(), case.inputs, case.attrs, min(case.cores, made.block_dim)))


def _time_of(case: Case, seen: set[str]) -> float:
    """Infinite for a case that has no plan, or one that was timed already."""
    made = evaluate(case, depth="plan").plan
    if made is None or _identity(made) in seen:
        return float("inf")
    seen.add(_identity(made))
    return float("inf") if evaluate(made, depth="figures").problem else estimate(made).microseconds


def _sound(
    made: Plan,
    own: Estimate,
    timed: list[_Timed],
    simulate_up_to: int,
    is_up: Callable[[], bool],
    is_over: Callable[[], bool],
) -> tuple[list[Suggestion], int]:
    """The best of each kind that stands up, and how many there was no time to judge."""
    best: dict[object, Suggestion] = {}
    unjudged, to_beat = 0, own.microseconds
    # The other changes start from the plan without its edits, so they must beat that too.
    for change, case, microseconds in sorted(timed, key=lambda one: (one.change is not DROP_EDITS, one.microseconds)):
        if change.rivalry in best or microseconds > WORTH_SUGGESTING * to_beat:
            continue
        unjudged, report = unjudged + 1, None
        if not is_up():
            with progress.until(is_over):
                if does_same_work(change, made.case):
                    report = evaluate_quietly(case, "findings", simulate_up_to).report
                unjudged -= 1
        if report and not report.of("error"):
            also = phrase("Your edits are dropped too.") if made.edit and change is not DROP_EDITS else ""
            saving = 1 - microseconds / own.microseconds
            best[change.rivalry] = Suggestion(
                change.words,
                case,
                microseconds,
                saving,
                words.sentences(change.asks, also),
                report.verdict,
                change.reshaping is not None,
            )
            to_beat = microseconds if change is DROP_EDITS else to_beat
    return sorted(best.values(), key=lambda one: one.microseconds), unjudged
