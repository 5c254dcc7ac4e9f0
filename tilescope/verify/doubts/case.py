"""The case itself as a premise: Tilescope made part of it up, or the kernel may never be launched on it."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from tilescope.base import parse, words
from tilescope.host.planning import Plan
from tilescope.model.case import Case
from tilescope.model.diagnostics import Finding
from tilescope.model.premises import Answer, Premise, Subject
from tilescope.model.tensors import is_elementwise
from tilescope.verify.doubts.inquiry import Explained, Inquiry, accesses_to, assumption

_OF_ANY_CASE = ("not_device_code", "unsupported_call")  # the line is wrong, whichever case leads to it
_FEW = 32


def guessed(inquiry: Inquiry) -> Explained:
    case = inquiry.case
    if premise := guess_in(case, inquiry.plan):
        yield premise, of_this_case(inquiry.errors)
    elif names := _unvouched(case):  # the case is legal, but the right values may be those of another
        kinds = ("wrong_output", *(() if is_elementwise(case) else ("unwritten_output", "write_out_of_bounds")))
        question = f"Were the expected values made with the default of {words.listed(names)}?"
        yield _asking(question, case, None), [error for error in inquiry.errors if error.name in kinds]


def of_this_case(errors: Sequence[Finding]) -> list[Finding]:
    return [error for error in errors if error.name not in _OF_ANY_CASE]


def guess_in(case: Case, plan: Plan | None = None) -> Premise | None:
    """If what is assumed in a case may make it illegal, as an attribute's default cannot."""
    defaults = {attr.name for attr in case.operator.attrs if attr.default == case.attrs[attr.name]}
    if defaults.issuperset(names := _unvouched(case)):
        return None
    question = f"Tilescope guessed {words.listed(names)}: what is a case that the operator is meant for?"
    return _asking(question, case, plan)


def _unvouched(case: Case) -> list[str]:
    """A definition has accepted whatever it takes."""
    open_to_doubt = case.operator.undefined_attrs if case.operator.definition else [*case.inputs, *case.attrs]
    return [name for name in case.assumed if name in open_to_doubt]


def _asking(question: str, case: Case, plan: Plan | None) -> Premise:
    answers = [_likeliest(case, name, plan) for name in _unvouched(case)]
    otherwise = ", or whatever is right" if any(answer.value for answer in answers) else ""
    return assumption(Subject.CASE, question, *answers, otherwise=otherwise)


def _likeliest(case: Case, name: str, plan: Plan | None) -> Answer:
    """The guess itself, unless the kernel reads just a few elements of a large input."""
    if plan and name in case.inputs and name not in case.values:
        read = int(accesses_to(plan, name, writes=False).high.max(initial=0))
        if 0 < read <= _FEW < case.sizes[name]:
            return Answer("values", name, "") if "int" in case.dtype_of(name) else Answer("inputs", name, str(read))
    part = next(part for part in ("values", "inputs", "attrs") if name in getattr(case, part))
    return Answer(part, name, parse.as_text(getattr(case, part)[name]))


def broadcast(inquiry: Inquiry) -> Explained:
    """A wrapper is not run, and many broadcast their arguments for a kernel that cannot."""
    case, wrapper = inquiry.case, inquiry.case.operator.wrapper
    operands = {name: shape for name, shape in case.inputs.items() if name not in case.values}
    with suppress(ValueError):  # they cannot be broadcast
        full = np.broadcast_shapes(*operands.values())
        if wrapper and (short := [name for name, shape in operands.items() if shape != full]):
            overread = [name for name in short if inquiry.about(name, "read_out_of_bounds")] or short
            question = f"Does {wrapper} broadcast {words.listed(overread)} before the launch?"
            answers = [Answer("inputs", name, parse.as_text(full)) for name in overread]
            widened = inquiry.variant(inputs=case.stated_inputs | dict.fromkeys(overread, full))
            premise = assumption(Subject.WRAPPER, question, *answers, otherwise=" if it does; if not, this is an error")
            yield premise, inquiry.gone_in(widened)
