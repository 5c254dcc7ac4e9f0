"""Which shapes a kernel is written for, judged by how far into each tensor it reaches.

An OpDef does not say that an axis must be 3, and few tilings check it. But a kernel with a lost tail or an overrun fits
the multiples of a length that it fits, or else its half. One that fits a single length has that length built in.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

from tilescope.base import effort, parse, words
from tilescope.base.arithmetic import BLOCK_BYTES, Shape
from tilescope.base.errors import Rejected
from tilescope.host.planning import plan as make_plan
from tilescope.model.case import Case, examples
from tilescope.model.premises import Answer, Premise, Subject
from tilescope.model.tensors import first_input_shape
from tilescope.verify.doubts.case import of_this_case
from tilescope.verify.doubts.inquiry import RERUN_ELEMENTS, Explained, Inquiry, accesses_to, assumption

_OTHER_LENGTHS = (32, 96)  # of another axis: round, and far more than a copy's rounding adds
_BUILT_IN_LENGTHS = (3, 4, 2)  # of points, boxes and pairs
_FEW_ROWS = 8
_KERNEL_SECONDS = 2


def first_guess(inquiry: Inquiry) -> Explained:
    """Inputs of one shape are a guess after all if the kernel has another length built in."""
    if is_first_guess(inquiry.case) and (premise := refuting_guess(inquiry.case)):
        yield premise, of_this_case(inquiry.errors)


def is_first_guess(case: Case) -> bool:
    operator = case.operator
    if operator.definition or not (operator.first_is_guess and operator.first_is_guess()):
        return False
    return case.inputs == next(iter(examples(operator).values())).inputs


def refuting_guess(case: Case) -> Premise | None:
    """Each axis is tried at the likely lengths, and so is one more axis."""
    shape = first_input_shape(case)
    names = [name for name, own in case.inputs.items() if own == shape and name not in case.values]

    def resized(axis: int, length: int, other: int) -> Case:
        lengths = [other, *(min(one, _FEW_ROWS) for one in shape[1:])][: max(axis + 1, len(shape)) - 1]
        lengths.insert(axis, length)
        return case.replace(inputs=case.stated_inputs | dict.fromkeys(names, lengths))

    for axis, length in _axes_and_lengths(shape) if names else ():
        if is_built_in_length(partial(resized, axis), length):
            likely = parse.as_text((*shape[:axis], length, *shape[axis + 1 :]))
            question = (
                f"Tilescope's first case is a guess, and the kernel fits only a length of {length} "
                f"on axis {axis} of {words.listed(names)}: what is a case that the operator is meant for?"
            )
            answers = [Answer("inputs", name, likely) for name in names]
            return assumption(Subject.CASE, question, *answers, otherwise=", or whatever is right")
    return None


def _axes_and_lengths(shape: Shape) -> Iterator[tuple[int, int]]:
    axes = [*reversed(range(len(shape))), len(shape)] if len(shape) > 1 else [1]
    return ((axis, length) for axis in axes for length in _BUILT_IN_LENGTHS)


def is_built_in_length(resized: Callable[[int, int], Case], length: int) -> bool:
    """`resized` gives the case with one length on this axis, and a second on another."""
    first, second = _OTHER_LENGTHS
    with suppress(Rejected):
        names = fitted(resized(length, first))
        for wrong in (2 * length, length // 2, length - 1, 2 * length + 1):
            names = names and names - fitted(resized(wrong, first))
        return bool(names and names & fitted(resized(length, second)))
    return False


def fitted(case: Case) -> set[str]:
    """The tensors that the kernel reads or writes to their end, but for rounding up to a block."""
    return {name for name, n in overshoots(case).items() if 0 <= n * case.tensors[name].itemsize < BLOCK_BYTES}


def overshoots(case: Case) -> dict[str, int]:
    """By how many elements the kernel passes each tensor's end; negative where it stops short. Raises Rejected."""
    if max(case.sizes.values()) > RERUN_ELEMENTS:
        raise Rejected("The case is too large to be run again.")
    with effort.at_most(_KERNEL_SECONDS):
        plan = make_plan(case)
        sides = dict.fromkeys(case.inputs, False) | dict.fromkeys(case.output_shapes, True)
        ends = {name: accesses_to(plan, name, writes=writes).high.max(initial=0) for name, writes in sides.items()}
    return {name: int(end) - case.sizes[name] for name, end in ends.items()}
