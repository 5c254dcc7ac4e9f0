"""With no definition, that a hunt's shapes are legal is its own assumption. The kernel may give evidence against it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial

from tilescope.base import parse, words
from tilescope.base.errors import Rejected
from tilescope.base.lazy import lazy
from tilescope.checks import Finding
from tilescope.model.case import Case
from tilescope.model.premises import Answer, Premise, Subject
from tilescope.model.registry import is_compiled
from tilescope.search.variables import Variable, assign
from tilescope.verify.doubts import fitting
from tilescope.verify.doubts.case import of_this_case
from tilescope.verify.doubts.inquiry import assumption


class MadeUpShapes:
    """Those that come from one starting case. The evidence costs runs, so it is sought only once there is an error."""

    def __init__(self, start: Case, free: Sequence[Variable]) -> None:
        self._start, self._free = start, free
        self.held: dict[Variable, int] = {}  # the sizes that have been doubted once, and need not be varied again

    def doubted(self, case: Case, findings: Sequence[Finding]) -> Iterator[tuple[Case, Finding]]:
        """Each finding with its case, in which what a doubt rests on is marked as assumed."""
        is_made_up = is_compiled(case.op) and not case.operator.definition and case.inputs != self._start.inputs
        errors = of_this_case([one for one in findings if one.severity == "error"]) if is_made_up else []
        premise = errors and (self._refuted or self._of_length(case) or self._of_inputs(case, errors))
        for one in findings:
            yield (case.assuming(*premise.names), one.resting_on(premise)) if premise and one in errors else (case, one)

    def _of_length(self, case: Case) -> Premise | None:
        for size, length in self._built_in.items():
            if size.value_in(case) != length:
                self.held = self._built_in
                names = dict.fromkeys(name for name, _ in size.places if name in case.inputs)
                return _asking(f"The kernel fits only a length of {length} on {size.name}", case, list(names))
        return None

    def _of_inputs(self, case: Case, errors: Sequence[Finding]) -> Premise | None:
        overread = {str(one.tensor) for one in errors if one.name == "read_out_of_bounds"}
        if not overread or not overread <= self._unlike:
            return None
        return _asking(
            "Tilescope gave all inputs one shape, but the kernel does not read them alike", case, sorted(overread)
        )

    @lazy
    def _refuted(self) -> Premise | None:
        return fitting.refuting_guess(self._start) if fitting.is_first_guess(self._start) else None

    @lazy
    def _built_in(self) -> dict[Variable, int]:
        """A kernel that fits no other length of any axis is simply wrong, so another must be free."""
        lengths = {size: size.value_in(self._start) for size in self._free}

        def resized(size: Variable, other: Variable, length: int, other_length: int) -> Case:
            return assign(self._start, {size: length, other: other_length})

        longest = sorted(lengths, key=lambda size: -lengths[size])
        return {
            size: length
            for size, length in lengths.items()
            for other in [one for one in longest if one != size][:1]
            if length > 1 and fitting.is_built_in_length(partial(resized, size, other), length)
        }

    @lazy
    def _unlike(self) -> set[str]:
        """The inputs of a guessed first case that the kernel reads only in part, though it reads another whole."""
        with suppress(Rejected):
            if fitting.is_first_guess(start := self._start):
                overshoots = {name: n for name, n in fitting.overshoots(start).items() if name in start.inputs}
                return {name for name, n in overshoots.items() if n < 0 and 0 in overshoots.values()}
        return set()


def _asking(evidence: str, case: Case, names: Sequence[str]) -> Premise:
    question = f"{evidence}: is the operator meant for this shape of {words.listed(names)}?"
    answers = [Answer("inputs", name, parse.as_text(case.inputs[name])) for name in names]
    otherwise = " if so; if not, make the tiling refuse it, or give a --definition"
    return assumption(Subject.CASE, question, *answers, otherwise=otherwise)
