"""Learns how an output whose shape is stated follows the inputs, by trying the likely ways on larger cases."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction

from tilescope.engine.evaluation import evaluate_quietly
from tilescope.model.case import Case
from tilescope.search.variables import SizeAt, Variable, assign, is_accepted

_OF_SIZE = {"unwritten_output", "write_out_of_bounds"}
_MOST_ELEMENTS = 2**20


def with_following_outputs(case: Case, known: Sequence[Variable], others: Sequence[Variable]) -> list[Variable]:
    """Those of `others` with which an output's axis keeps a difference or a ratio, so that the kernel fills it."""
    moving = {place for size in known for place in size.places}
    axes = [(name, axis) for name, shape in case.outputs.items() for axis, n in enumerate(shape) if n > 1]
    axes = [place for place in axes if place not in moving]
    if not (axes and others) or max(case.sizes.values()) > _MOST_ELEMENTS or (errors := _errors(case)) is None:
        return []
    found: list[Variable] = []
    for size in others if errors.isdisjoint(_OF_SIZE) else ():
        for guess in _guesses(case, size, axes):
            together = [*known, *found, guess]
            larger = [
                assign(case, {one: times * one.value_in(case) for one in moved})
                for times, moved in ((2, [guess]), (3, together))
            ]
            if all((met := _errors(other)) is not None and met <= errors for other in larger):
                found.append(guess)
                break
    return found


def is_checked_by_tiling(case: Case, name: str) -> bool:
    """Whether the tiling refuses any other length of this output's axes, and so vouches for the ones it takes."""
    shape = case.outputs[name]
    longer = ((*shape[:axis], shape[axis] + 1, *shape[axis + 1 :]) for axis in range(len(shape)))
    return not any(is_accepted(case.replace(outputs=case.outputs | {name: other})) for other in longer)


def _guesses(case: Case, size: Variable, axes: Sequence[SizeAt]) -> Iterator[Variable]:
    """Outputs' axes of one length move as one."""
    value = size.value_in(case)
    for length in dict.fromkeys(case.outputs[name][axis] for name, axis in axes):
        places = [(name, axis) for name, axis in axes if case.outputs[name][axis] == length]
        for slope in dict.fromkeys((Fraction(1), Fraction(length, value))):
            least = max(size.least or 1, value - math.floor((length - 1) / slope), slope.denominator)
            yield replace(size, follows=tuple(places), slope=slope, least=least + -least % slope.denominator)


def _errors(case: Case) -> set[str] | None:
    """None if it is refused or cannot be run."""
    report = evaluate_quietly(case, "faults").report
    return {finding.name for finding in report.findings if finding.accuses} if report else None
