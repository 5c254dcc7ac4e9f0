"""Holds a kernel of any kind against its operator's definition, on inputs that cannot hide a fault."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from tilescope.base import progress
from tilescope.base.arithmetic import Array, ceil_div
from tilescope.host.planning import Plan
from tilescope.model.diagnostics import Finding, Report
from tilescope.model.premises import Cause, Reason
from tilescope.model.registry import is_built_in
from tilescope.schedule.accesses import GM
from tilescope.schedule.places import at_flags
from tilescope.values.inputs import Inputs, Tensors, free_inputs, made_in_turn
from tilescope.values.probes import FIRST_PROBE, PROBES
from tilescope.verify import spikes, ties
from tilescope.verify.bisection import Bisection
from tilescope.verify.coincidence import Coincidence
from tilescope.verify.definition import expected_outputs, results_of
from tilescope.verify.domain import inside_domain_with_results
from tilescope.verify.tolerance import differences, first_difference, tolerance_of, unequal
from tilescope.verify.use_counts import goes_unseen, read_into_scalars, reorders, use_counts

_ARITHMETIC_ELEMENTS = 32  # a case smaller than this is probed in several rounds
_AIMED_CHANCE, _TOLERATED_CHANCE = 2**-16, 2**-10  # that one misplaced element gives the right value in every round
_MOST_ROUNDS, _MOST_ELEMENTS = 40, 2**29  # in all rounds together
_MOST_TILES, _MOST_IN_TILE_RUNS = 64, 2**25  # each tile of a maximum takes a run; elements in all those runs
_FEW_VALUES = "The output takes so few values that a misplaced element could have given the right one in every probe."
_NOT_FOLLOWED = "Not every read could be followed, so a long sum or maximum may drop an element unseen."


class Prober:
    def __init__(self, plan: Plan, run: Callable[[Tensors], Tensors]) -> None:
        self._plan, self._case, self._run = plan, plan.case, run
        # Where every element's source is known to be right, only the arithmetic is left to try.
        self._traced = bool(plan.kernel.tracer and plan.kernel.tracer.covers_sources)
        self._inexact: Finding | None = None
        self._unchecked: dict[str, Reason] = {}
        sampled = () if self._traced or plan.data else self._case.output_shapes
        self._samples = {name: Coincidence(plan.case, name) for name in sampled}

    def report(self) -> Report:
        """On the user's data, or else on probes."""
        for number, judge in enumerate(self._rounds()):
            with progress.step("Comparing with the definition", number / (number + len(PROBES))):
                if wrong := next(judge(), None):
                    return Report([wrong], {})
        if self._doubtful(_TOLERATED_CHANCE):
            self._unchecked["wrong_output"] = Reason(Cause.INCONCLUSIVE, _FEW_VALUES)
        return Report([self._inexact] if self._inexact else [], self._unchecked)

    def _rounds(self) -> Iterator[Callable[[], Iterator[Finding]]]:
        case, size = self._case, max(1, *self._case.sizes.values())
        if self._plan.data:
            yield partial(self._on, self._plan.data, "the given data")
            return
        if self._traced and is_built_in(case.operator):  # the recorded cases vouch for its arithmetic too
            for seed in range(min(16, ceil_div(_ARITHMETIC_ELEMENTS, size)) if case.inputs else 1):
                yield partial(self._on, Inputs(case, "wide", seed).whole(repeating=True), PROBES["wide"])
            return
        first = self._plan.kernel.first_inputs()
        yield partial(self._on, first, PROBES[FIRST_PROBE], Inputs(case, FIRST_PROBE))
        seeds = range(min(4, ceil_div(_ARITHMETIC_ELEMENTS, size)) if case.inputs else 0)
        probes = [Inputs(case, kind, seed) for seed in seeds for kind in PROBES][1:]
        for made, whole in zip(probes, made_in_turn(probes), strict=True):
            yield partial(self._on_probe, made, whole)
        yield from (partial(self._on_ties, seed) for seed in seeds if free_inputs(case))
        if self._traced or not seeds:
            return
        yield from (partial(self._on_spikes, one) for one in self._spiked(first))
        if any(output.is_constant for output in self._samples.values()):
            yield self._probe(Inputs(case, "edges"))  # an output such as isnan's is constant on ordinary values
        for seed in range(len(PROBES), min(_MOST_ROUNDS, _MOST_ELEMENTS // size)):
            if not (doubtful := self._doubtful(_AIMED_CHANCE)):
                return
            yield self._probe(doubtful.next_round(seed))

    def _spiked(self, first: Tensors) -> Iterator[spikes.Spiked]:
        if self._plan.schedule.multiplies:  # every result takes a whole line, so signed values show a term that is lost
            return
        case, mixed = self._case, spikes.mixed_inputs(self._case, first)
        for name in mixed:
            yield from spikes.at_ends(case, first, name)
        if not mixed:
            return
        if (accesses := self._plan.kernel.accesses(first)) is None:
            self._unchecked["wrong_output"] = Reason(Cause.SAMPLED, _NOT_FOLLOWED)
            return
        counts = use_counts(accesses, [*self._plan.schedule.tensors.values()])
        yield from spikes.aimed(case, first, counts)
        is_lost = reorders(self._plan.schedule.sites) and any(np.ptp(counts[name]) for name in mixed)
        for name in mixed:
            # What the kernel meets on these values is no finding, as they need not be legal.
            bisection = Bisection(case, first, name, lambda inputs: self._plan.kernel.observe(inputs).outputs)
            for element in bisection.suspects() if spikes.is_long_reduction(case, name) else ():
                yield from spikes.at_element(case, first, name, element)
            is_long = spikes.is_long_reduction(case, name) or spikes.is_long_row(case, name)
            if bisection.is_conclusive or not is_long:
                continue
            if goes_unseen(accesses, counts[name]):
                is_lost = True
            elif spikes.is_long_reduction(case, name) and read_into_scalars(accesses).any():
                tiles = spikes.hidden_tiles(case, first, name, self._loaded_at(accesses, name))
                most = min(_MOST_TILES, _MOST_IN_TILE_RUNS // case.sizes[name])
                is_lost |= len(tiles) > most
                yield from tiles[:: ceil_div(len(tiles), most)] if tiles and most else ()
        if is_lost:
            self._unchecked["wrong_output"] = Reason(Cause.SAMPLED, _NOT_FOLLOWED)

    def _loaded_at(self, accesses: Array, name: str) -> Array:
        schedule = self._plan.schedule
        loads = accesses[(accesses["memory"] == GM) & (accesses["object"] == schedule.names.index(name))]
        return np.asarray(loads["offset"] // schedule.tensors[name].itemsize)

    def _doubtful(self, chance: float) -> Coincidence | None:
        return next((output for output in self._samples.values() if output.chance > chance), None)

    def _probe(self, made: Inputs) -> Callable[[], Iterator[Finding]]:
        return partial(self._on_probe, made, made.whole)

    def _on_probe(self, made: Inputs, whole: Callable[[], Tensors]) -> Iterator[Finding]:
        return self._on(whole(), PROBES.get(made.kind, "special values"), made)

    def _outputs(self, inputs: Tensors, results: Tensors | None = None) -> Iterator[tuple[str, Array, Array]]:
        expected = expected_outputs(self._case, inputs, results)  # first, so that its temporaries are soon gone
        return ((name, got, expected[name]) for name, got in self._run(inputs).items())

    def _on(self, inputs: Tensors, told: str, made: Inputs | None = None) -> Iterator[Finding]:
        inputs, results = inside_domain_with_results(self._case, inputs) if made else (inputs, {})
        leeway = self._case.operator.leeway
        for name, got, want in self._outputs(inputs, results):
            if made and name in self._samples:
                self._samples[name].add(made, want)
            if not unequal(got, want).any():
                continue
            tolerance, differs = tolerance_of(self._case, name), differences(self._case, name, got, want, inputs)
            # Neither an approximation nor a kernel on made-up values owes anything outside the definition's domain.
            is_excused = tolerance.stated or (made and made.kind != "edges")
            if is_excused and differs.any() and (differs & ~np.isfinite(want)).any():
                self._note(name, differs, f"differ where the definition is not finite, on {told}")
                unrounded = want if tolerance.stated else results_of(self._case, inputs)[name].reshape(want.shape)
                differs &= np.isfinite(unrounded)
            yield from self._wrong(name, differs, told, partial(first_difference, name, got, want, inputs))
            # A Cube core adds in an order of its own, so no definition can promise the same last bits.
            may_round = tolerance.stated or leeway.is_independent or self._plan.schedule.multiplies
            if tolerance.relative and not (may_round or self._inexact):
                self._note(name, (got != want) & ~np.isnan(want), "differ from the definition by rounding alone")

    def _on_ties(self, seed: int) -> Iterator[Finding]:
        case = self._case
        inputs, results = inside_domain_with_results(case, ties.tied_inputs(case, seed))
        for name, got, want in self._outputs(inputs, results):
            differs = differences(case, name, got, want)
            if (
                differs.any()
                and (differs := differs & np.isfinite(want)).any()
                and ties.ignores_order(case, name, inputs, want)
            ):
                wrong = differs & ties.beyond_rounding(case, name, inputs, got, want)
                yield from self._wrong(name, wrong, ties.TOLD, partial(first_difference, name, got, want, inputs))
                if not tolerance_of(case, name).stated:
                    self._inexact = None  # this says more than a difference in the last place
                    text = f"differ from the definition on {ties.TOLD}, where rounding can tip the result"
                    self._note(name, differs, text)

    def _on_spikes(self, spiked: spikes.Spiked) -> Iterator[Finding]:
        """An output that differs without the spikes too, as a ranking of equal values may, says nothing of them."""

        def differing(inputs: Tensors) -> dict[str, Array]:
            found = {one[0]: spikes.differing(self._case, inputs, *one) for one in self._outputs(inputs)}
            return {name: differs for name, differs in found.items() if differs.any()}

        if wrong := differing(spiked.inputs()):
            anyway = differing(spiked.inputs(spikes=False))
            for name in (name for name in wrong if name not in anyway):
                yield from self._wrong(name, wrong[name], spiked.told)

    def _wrong(
        self, name: str, where: Array, told: str, example: Callable[[Array], str] | None = None
    ) -> Iterator[Finding]:
        if where.any():
            finding = self._finding("wrong_output", name, where, f"differ from the definition, on {told}")
            yield replace(finding, message=f"{finding.message} {example(where)}") if example else finding

    def _note(self, name: str, where: Array, text: str) -> None:
        if not self._inexact and where.any():
            self._inexact = self._finding("inexact_output", name, where, text)

    def _finding(self, fault: str, name: str, where: Array, text: str) -> Finding:
        of = "output elements" if len(self._case.output_shapes) == 1 else f"elements of {name}"
        message = f"{np.count_nonzero(where):,} of the {where.size:,} {of} {text}."
        if where.size == 1:
            message = f"The one element of {name} {text.replace('differ', 'differs', 1)}."
        return Finding.of(fault, message, **at_flags(self._plan.schedule, name, where))
