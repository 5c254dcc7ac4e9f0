"""Holds a kernel of any kind against its operator's definition, on inputs that cannot hide a fault."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from tilescope.base import progress
from tilescope.base.arithmetic import Array, ceil_div, ranges_where
from tilescope.base.dtypes import is_float
from tilescope.model.case import Case
from tilescope.model.diagnostics import Finding, Report
from tilescope.model.finding_kinds import KINDS
from tilescope.model.premises import Cause, Reason
from tilescope.model.registry import ships
from tilescope.schedule.places import at_ranges
from tilescope.schedule.protocol import Schedule
from tilescope.values.inputs import Inputs, free_inputs
from tilescope.values.probes import PROBES
from tilescope.verify import ties
from tilescope.verify.coincidence import Coincidence
from tilescope.verify.definition import expected_outputs
from tilescope.verify.spikes import Spikes, reduces
from tilescope.verify.tolerance import differences, tolerance_of

Tensors = Mapping[str, Array]
ADVICE = KINDS["wrong_output"].advice
NO_DEFINITION = Reason(Cause.NO_DEFINITION, "The operator has no definition to hold its output against.")
FIRST_PROBE = next(iter(PROBES))
_ARITHMETIC_ELEMENTS = 32  # a case smaller than this is probed in several rounds
_AIMED_CHANCE, _TOLERATED_CHANCE = 2**-16, 2**-10  # that one misplaced element gives the right value in every round
_MOST_ROUNDS, _MOST_ELEMENTS = 40, 2**29  # in all rounds together
_SPIKED_INPUTS = 3


class _Round(NamedTuple):
    inputs: Tensors
    told: str  # what kind of values they are
    made: Inputs | None = None  # None for values that say nothing of coincidence
    sparse: bool = False  # nearly all terms are 0, so usual results are no measure of their size
    tied: bool = False
    level: bool = False  # nearly all values are equal, which may be outside the domain


def _made(inputs: Inputs, known: Tensors | None = None) -> _Round:
    return _Round(known or inputs.whole(), PROBES.get(inputs.kind, "special values"), inputs)


def _most_rounds(case: Case) -> int:
    return min(_MOST_ROUNDS, _MOST_ELEMENTS // max(1, *case.sizes.values()))


class Prober:
    """`traced` says that every element's source is known to be right, so that only the arithmetic is left to try."""

    def __init__(self, schedule: Schedule, run: Callable[[Tensors], Tensors], traced: bool = False) -> None:
        self._schedule, self._case, self._run, self._traced = schedule, schedule.case, run, traced
        self._inexact: Finding | None = None
        self._outputs = {
            name: Coincidence(schedule.tensors[name], tolerance_of(self._case, name))
            for name in self._case.output_shapes
        }

    def on_data(self, inputs: Tensors) -> Report:
        return self._report(self._judge(_Round(inputs, "the given data")))

    def on_probes(self, first: Tensors | None = None) -> Report:
        """`first` holds the first probe's inputs, if they are made already."""
        for number, one in enumerate(self._rounds(first)):
            with progress.step("Comparing with the definition", number / (number + len(PROBES))):
                if wrong := self._judge(one):
                    return self._report(wrong)
        report = self._report(None)
        if not self._traced and self._doubtful(_TOLERATED_CHANCE):
            why = (
                "The output takes so few values that a misplaced element could have given the right one in every probe."
            )
            report.unchecked["wrong_output"] = Reason(Cause.INCONCLUSIVE, why)
        return report

    def _report(self, wrong: Finding | None) -> Report:
        found = wrong or self._inexact
        return Report([found] if found else [], {})

    def _rounds(self, first: Tensors | None) -> Iterator[_Round]:
        size = max(1, *self._case.sizes.values())
        if not self._case.inputs:
            yield _made(Inputs(self._case), first)
            return
        if self._traced and ships(self._case.operator):  # the recorded cases vouch for its arithmetic too
            for seed in range(min(16, ceil_div(_ARITHMETIC_ELEMENTS, size))):
                yield _Round(Inputs(self._case, "wide", seed).whole(repeating=True), PROBES["wide"])
            return
        seeds = range(min(4, ceil_div(_ARITHMETIC_ELEMENTS, size)))
        for seed in seeds:
            for kind in PROBES:
                yield _made(Inputs(self._case, kind, seed), first if (kind, seed) == (FIRST_PROBE, 0) else None)
        for seed in seeds if free_inputs(self._case) else ():
            yield _Round(ties.tied_inputs(self._case, seed), ties.TOLD, tied=True)
        if self._traced:
            return
        yield from self._spiked()
        if any(output.is_constant for output in self._outputs.values()):
            yield _made(Inputs(self._case, "edges"))  # an output such as isnan's is constant on ordinary values
        for seed in range(len(PROBES), _most_rounds(self._case)):
            if not (doubtful := self._doubtful(_AIMED_CHANCE)):
                return
            yield _made(doubtful.next_round(seed))

    def _doubtful(self, chance: float) -> Coincidence | None:
        return next((output for output in self._outputs.values() if output.chance > chance), None)

    def _spiked(self) -> Iterator[_Round]:
        case = self._case
        sizes = {name: case.sizes[name] for name in free_inputs(case)}
        largest = [name for name, size in sizes.items() if size == max(_ARITHMETIC_ELEMENTS, *sizes.values())]
        approximates = any(tolerance_of(case, output).stated for output in case.output_shapes)
        for name in largest[:_SPIKED_INPUTS]:
            told, shrinks = f"values that stand out at the ends of loads of {name}", reduces(case, name)
            for upwards in (True, False) if shrinks else (True,):
                spikes = Spikes(self._schedule, name, upwards)
                level_round = partial(_Round, told=told, sparse=shrinks and upwards, level=True)
                if shrinks or spikes.spread():
                    rounds = islice(chain([spikes.together()], spikes.hidden()), _most_rounds(case))
                    yield from map(level_round, rounds)
                elif approximates and name == largest[0]:
                    yield level_round(spikes.together())

    def _judge(self, one: _Round) -> Finding | None:
        case = self._case
        # First, so that its temporaries are gone before the outputs exist.
        expected = expected_outputs(case, one.inputs)
        for name, output in self._run(one.inputs).items():
            tolerance, want = tolerance_of(case, name), expected[name]
            if one.tied:
                if wrong := self._on_ties(name, output, want, one.inputs):
                    return wrong
                continue
            differs = differences(case, name, output, want, one.inputs, one.sparse)
            if one.level and differs.any():
                differs &= np.isfinite(want) if is_float(want.dtype) else ~ties.by_position(case, name, one.inputs)
            if tolerance.stated and is_float(want.dtype) and differs.any():
                # An approximation owes nothing where the definition itself has no finite value.
                if not (inside := differs & np.isfinite(want)).any():
                    self._note(name, differs, f"differ where the definition is not finite, on {one.told}")
                differs = inside
            if differs.any():
                return self._finding("wrong_output", name, differs, f"differ from the definition, on {one.told}")
            if not (tolerance.stated or self._inexact or ships(case.operator)):
                self._note(name, (output != want) & ~np.isnan(want), "differ from the definition by rounding alone")
            if one.made and not self._traced:
                self._outputs[name].add(one.made, want)
        return None

    def _on_ties(self, name: str, output: Array, want: Array, inputs: Tensors) -> Finding | None:
        case = self._case
        differs = differences(case, name, output, want) & np.isfinite(want)
        if not differs.any() or not ties.ignores_order(case, name, inputs, want):
            return None
        wrong = differences(case, name, output, want, inputs)
        if want.dtype.kind in "iu" and any(is_float(values.dtype) for values in inputs.values()):
            wrong &= np.maximum(output, want) - np.minimum(output, want) > 1  # rounding can tip a half either way
        wrong = differs & (wrong | ties.at_jumps(case, name, inputs, want))
        if wrong.any():
            return self._finding("wrong_output", name, wrong, f"differ from the definition, on {ties.TOLD}")
        if not tolerance_of(case, name).stated:
            self._inexact = None  # this says more than a difference in the last place
            self._note(name, differs, f"differ from the definition on {ties.TOLD}, where rounding can tip the result")
        return None

    def _note(self, name: str, where: Array, text: str) -> None:
        if not self._inexact and where.any():
            advice = "If that is meant, state a tolerance, or the inputs' domain. A tolerance of 0 asks for equal bits."
            self._inexact = replace(
                self._finding("inexact_output", name, where, text), severity="warning", advice=advice
            )

    def _finding(self, fault: str, name: str, where: Array, text: str) -> Finding:
        amount = int(np.count_nonzero(where))
        of = "output elements" if len(self._outputs) == 1 else f"elements of {name}"
        place = at_ranges(self._schedule, name, ranges_where(where.reshape(-1)))
        message = f"{amount:,} of the {where.size:,} {of} {text}."
        if where.size == 1:
            message = f"The one element of {name} {text.replace('differ', 'differs', 1)}."
        return Finding(fault, "error", message, ADVICE, amount, "elements", **place)


def from_gap(known: Sequence[Finding]) -> Finding | None:
    """An output with a gap is wrong, whatever the values."""
    gap = next((finding for finding in known if finding.name == "unwritten_output"), None)
    message = "The unwritten elements keep whatever the memory held before."
    return gap and replace(gap, name="wrong_output", message=message, advice=ADVICE)
