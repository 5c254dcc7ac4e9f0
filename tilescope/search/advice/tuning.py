"""Tries other values for the constants of a user's C++. Each costs a build, so it goes one knob at a time."""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from tilescope.base import progress
from tilescope.base.errors import Rejected
from tilescope.base.translation import phrase
from tilescope.cost import estimate
from tilescope.engine.evaluation import evaluate_quietly
from tilescope.host.planning import Plan
from tilescope.model.case import Case
from tilescope.search.advice.knobs import STAGES, Setting
from tilescope.search.advice.sameness import Witnesses

_WORTH_A_STEP = 0.97  # of the time so far, at most
_NEAR_THE_FLOOR = 1.05


class Tuned(NamedTuple):
    plan: Plan
    microseconds: float
    verdict: str


class Tuner:
    def __init__(self, start: Plan, is_up: Callable[[], bool]) -> None:
        self._start, self._is_up, self.witnesses = start, is_up, Witnesses(start.case)
        self._seen = {frozenset(start.case.constants.items())}
        self.untried = 0

    def run(self) -> list[Tuned]:
        """All the changes that helped, together, and then each of them alone."""
        own = estimate(self._start)
        best, steps = Tuned(self._start, own.microseconds, ""), []
        for done, stage in enumerate(STAGES):
            for knob in stage(best.plan) if best.microseconds > _NEAR_THE_FLOOR * own.floor else ():
                tried = ((setting, self._try(best, setting, done / len(STAGES))) for setting in knob)
                if kept := next(((setting, tuned) for setting, tuned in tried if tuned), None):
                    steps.append(kept)
                    best = kept[1]
        return [best, *self._alone(steps, own.microseconds)] if steps else []

    def _alone(self, steps: list[tuple[Setting, Tuned]], microseconds: float) -> Iterator[Tuned]:
        if len(steps) > 1:
            yield steps[0][1]
        for setting, _ in steps[1:]:
            if not self._is_up() and (tuned := self._try(Tuned(self._start, microseconds, ""), setting, 1)):
                yield tuned

    def _try(self, before: Tuned, setting: Mapping[str, int], done: float) -> Tuned | None:
        constants = before.plan.case.constants | dict(setting)
        if (key := frozenset(constants.items())) in self._seen:
            return None
        self._seen.add(key)
        with progress.until(self._is_up):
            try:
                with progress.step(phrase("Trying {constants}", constants=", ".join(setting)), done):
                    return self._judged(before.plan.case.replace(constants=constants), before.microseconds)
            except Rejected:
                return None
        self.untried += 1
        return None

    def _judged(self, case: Case, to_beat: float) -> Tuned | None:
        if case.sizes != self._start.case.sizes:
            return None
        result = evaluate_quietly(case, "figures")
        if result.problem or result.plan is None:
            return None
        microseconds = estimate(result.plan).microseconds
        verdict = microseconds <= _WORTH_A_STEP * to_beat and self.witnesses.verdict_on(result.plan)
        return Tuned(result.plan, microseconds, verdict) if verdict else None
