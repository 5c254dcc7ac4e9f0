"""That the kernel must fill all of an output is a premise too. It is doubted only on evidence."""

from collections.abc import Iterator

import numpy as np

from tilescope.base import parse
from tilescope.base.errors import Rejected
from tilescope.host.planning import Plan
from tilescope.model.premises import Answer, Subject
from tilescope.model.registry import is_compiled
from tilescope.schedule.events import Flag
from tilescope.verify.doubts.input_values import with_plain_integers
from tilescope.verify.doubts.inquiry import RERUN_ELEMENTS, Explained, Inquiry, accesses_to, assumption


def unfilled(inquiry: Inquiry) -> Explained:
    """An operator in Python declares what its outputs start as, and a program shows it."""
    case = inquiry.case
    gapped = {one.tensor for one in inquiry.findings if one.name == "unwritten_output"}
    for name in case.output_shapes if is_compiled(case.op) and not case.operator.is_program else ():
        if name not in gapped or name in case.initial:
            continue
        filled = inquiry.variant(initial=case.initial | {name: 0})
        try:
            evidence = next(_evidence(inquiry, name, filled), None)
        except Rejected:
            continue
        if evidence:
            question = f"{evidence}: does the caller fill {name} first, or not need all of it?"
            otherwise = f" (or an input's name) if so, and with --initial {name}=none if not"
            premise = assumption(Subject.OUTPUT_CONTENTS, question, Answer("initial", name, "0"), otherwise=otherwise)
            yield premise, [*inquiry.about(name, "unwritten_output", "wrong_output"), *inquiry.gone_in(filled)]


def _evidence(inquiry: Inquiry, name: str, filled: list[Plan]) -> Iterator[str]:
    plan, case = inquiry.plan, inquiry.case
    stores, is_small = accesses_to(plan, name, writes=True), not plan.kernel.past_limit(RERUN_ELEMENTS)
    adds = bool(stores.flagged(Flag.ATOMIC).any())
    if adds or len(accesses_to(plan, name, writes=False).core):
        # To read back what it has written itself, as a softmax in two passes does, shows nothing.
        unset = [one for one in inquiry.findings if one.name == "uninitialised_read"]
        if not is_small or inquiry.gone_in(filled, unset):
            yield f"The kernel {'adds to' if adds else 'reads'} {name} before it has written it"
    indices = [item.name for item in case.operator.inputs if item.within and item.name in case.inputs]
    indices += [one for one in case.inputs if case.dtype_of(one) != case.dtype_of(name) and one not in case.values]
    for other in with_plain_integers(plan, indices) if is_small else ():
        if not np.array_equal(np.unique(accesses_to(other, name, writes=True).low), np.unique(stores.low)):
            yield f"The kernel writes {name} through indices"
    # An integer may as well be an axis, under which a small case is lost whole. A switch leaves other outputs written.
    writes_others = any(len(accesses_to(plan, one, writes=True).core) for one in case.output_shapes)
    for attr in case.operator.attrs if not len(stores.core) else ():
        value = case.attrs[attr.name]
        switched = {"bool": not value, "int": int(not value) if writes_others else None}.get(attr.kind)
        for other in inquiry.variant(attrs=case.attrs | {attr.name: switched}) if switched is not None else ():
            if len(accesses_to(other, name, writes=True).core):
                yield f"The kernel leaves all of {name} alone under {attr.name}={parse.as_text(value)}"
