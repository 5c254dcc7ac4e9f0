"""An output's shape as a premise. Only graph mode needs shape inference, so many operators have none, or a stub."""

import math
from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations

import numpy as np

from tilescope.base import parse, words
from tilescope.base.arithmetic import BLOCK_BYTES, Shape
from tilescope.base.errors import Rejected
from tilescope.host.planning import Plan
from tilescope.host.planning import plan as make_plan
from tilescope.model.case import Case, examples
from tilescope.model.premises import Answer, Origin, Premise, Subject
from tilescope.model.tensors import Output, first_input_shape, is_elementwise
from tilescope.schedule.intervals import union
from tilescope.verify.doubts.fitting import overshoots
from tilescope.verify.doubts.inquiry import RERUN_ELEMENTS, Explained, Inquiry, accesses_to, assumption

_OF_SIZE = ("unwritten_output", "write_out_of_bounds")
_GROWN_ELEMENTS = 2**14  # up to this size, a fit may be chance
_MOST_AXES = 8
_TRIED_LENGTH = 32


def assumed(inquiry: Inquiry) -> Explained:
    case = inquiry.case
    for item in case.operator.results:
        name, is_stated = item.name, item.name in case.outputs
        is_vouched = case.operator.admit or name in case.inputs or (is_stated and name not in case.assumed)
        if is_vouched or not item.inferred or name not in case.output_shapes:
            continue
        shape, own = case.output_shapes[name], _inferred(item, case)
        is_like = len(case.output_shapes) == 1 and is_elementwise(case)
        of_size = inquiry.about(name, *_OF_SIZE)
        fit = _lasting_fit(inquiry, name) if of_size and case.inputs else None
        copies = "InferShape only copies the input's shape" if own is not None else "Nothing infers a shape"
        if is_stated or (own is None and not is_like):
            cause = f"Nothing vouches for the shape {words.shape(shape)} of {name}"
            written = fit or (int(accesses_to(inquiry.plan, name, writes=True).high.max(initial=1)),)
            others = [None] * is_stated + [written] * bool(of_size)
        elif fit and shape == first_input_shape(case):
            cause, others = f"{copies}, but what the kernel writes fits {words.shape(fit)}", [fit]
        elif of_size and case.inputs and shape == first_input_shape(case) and _is_other_in_first_case(case, name):
            cause, others = f"{copies}, and what the kernel writes in the first case is not like the input", []
        else:
            if own is not None and case.inputs and own == first_input_shape(case) and not is_like:
                hint = f"InferShape gives {name} the first input's shape: if it has another, add --shape {name}=SHAPE."
                yield Premise(Subject.OUTPUT_SHAPE, Origin.DERIVED, (name,), hint), of_size
            continue
        plans = (plan for other in others for plan in inquiry.variant(outputs=case.outputs | {name: other}))
        answer = Answer("outputs", name, parse.as_text(fit) if fit else "")
        premise = assumption(Subject.OUTPUT_SHAPE, f"{cause}: what shape has {name}?", answer)
        yield premise, [*of_size, *(inquiry.about(name, "wrong_output") if of_size else ()), *inquiry.gone_in(plans)]


def _inferred(item: Output, case: Case) -> Shape | None:
    with suppress(Rejected):
        return item.inferred(case) if item.inferred else None
    return None


def _lasting_fit(inquiry: Inquiry, name: str) -> Shape | None:
    """A lost tail may leave just one row, or one block, written. On a larger case it does not."""
    case, first = inquiry.case, first_input_shape(inquiry.case)
    if (fit := _fit(inquiry.plan, name)) and first and math.prod(first) <= _GROWN_ELEMENTS:
        factors = [3 ** (axis == 0) * 5 ** (axis == len(first) - 1) for axis in range(len(first))]
        grown = tuple(length * factor for length, factor in zip(first, factors, strict=True))
        inputs = {one: grown if shape == first else shape for one, shape in case.stated_inputs.items()}
        with suppress(Rejected):
            if len(set(case.inputs.values())) == 1 and not all(
                _fit(one, name) for one in inquiry.variant(inputs=inputs)
            ):
                return None
    return fit


def _is_other_in_first_case(case: Case, name: str) -> bool:
    """A small or odd case may fit nothing, as other faults of the kernel come on top."""
    with suppress(Rejected):
        first = next(iter(examples(case.operator).values())).replace(attrs=case.attrs, outputs=None)
        is_decisive = _GROWN_ELEMENTS <= math.prod(first_input_shape(first)) <= RERUN_ELEMENTS
        if is_decisive and first.output_shapes.get(name) == first_input_shape(first):
            return _fit(make_plan(first), name) is not None or _reduces_an_axis(first, name)
    return False


def _reduces_an_axis(case: Case, name: str) -> bool:
    """Whether the output's length follows some axes and not another, as in a pdist.

    The loads must reach the input's last quarter, and not its very end, since a reduction may lose a tail too.
    """
    first, shape = next(iter(case.inputs.items()))

    def written(halved: int | None) -> int | None:
        own = [min(length, _TRIED_LENGTH) // (1 + (axis == halved)) for axis, length in enumerate(shape)]
        other = case.replace(inputs={one: own if held == shape else held for one, held in case.stated_inputs.items()})
        past = overshoots(other)
        return other.sizes[name] + past[name] if 4 * -past[first] < other.sizes[first] else None

    whole = written(None)
    ends = {written(axis) for axis, length in enumerate(shape) if length > 1} if whole and len(shape) > 1 else set()
    return whole in ends and len(ends) > 1 and None not in ends


def _fit(plan: Plan, name: str) -> Shape | None:
    """The other shape that the stores fill from its start, but for rounding up to a block."""
    stores, case = accesses_to(plan, name, writes=True), plan.case
    if len(written := union(stores.low, stores.high)) != 1 or written[0, 0] != 0:
        return None
    end, slack = int(written[0, 1]), BLOCK_BYTES // case.tensors[name].itemsize
    fitting = [shape for shape in _other_shapes(plan, slack) if 0 <= end - math.prod(shape) <= slack]
    return max((shape for shape in fitting if math.prod(shape) != case.sizes[name]), key=math.prod, default=None)


def _other_shapes(plan: Plan, block: int) -> Iterator[Shape]:
    """The inputs broadcast, an index's shape, and the first input reduced, if all of that is read."""
    case = plan.case
    (first, shape), *later = case.inputs.items()
    with suppress(ValueError):
        yield np.broadcast_shapes(*case.inputs.values())
    yield from (own for name, own in later if case.dtype_of(name) != case.dtype and name not in case.values)
    loads = accesses_to(plan, first, writes=False)
    if np.diff(union(loads.low, loads.high)).sum() >= case.sizes[first] and len(shape) <= _MOST_AXES:
        yield from (kept or (1,) for rank in range(len(shape)) for kept in combinations(shape, rank))
        yield (*shape[:-1], block)  # as SoftMax and its kin give a block for each row
