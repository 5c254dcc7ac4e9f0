"""With no definition, one thing is still known of an output: it must not depend on how the work is split."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from tilescope.base import progress, words
from tilescope.base.arithmetic import BLOCK_BYTES, Array, round_down
from tilescope.base.dtypes import is_float
from tilescope.base.errors import Rejected
from tilescope.host.planning import Plan
from tilescope.host.planning import plan as make_plan
from tilescope.model.diagnostics import Finding
from tilescope.schedule.places import at_flags
from tilescope.values.inputs import Inputs
from tilescope.verify.poison import is_scalar_read
from tilescope.verify.tolerance import ROUNDING, TIPPED_SHARE, Tolerance, beyond, differences, tolerance_of

_PROBES = ("positive", "negative")  # the terms of a sum do not cancel, and a stray zero stands out
_OTHER_PLANS = 2
_MANY_TILES = 2000  # with more, a far smaller UB would take too long


def tiling_dependence(plan: Plan, elements: int, known: Sequence[Finding]) -> list[Finding]:
    """A warning, unless there is an error that would explain any difference."""
    if plan.kernel.past_limit(elements) or any(finding.accuses for finding in known):
        return []
    others = _other_plans(plan, elements)
    rounds = [plan.data] if plan.data else (Inputs(plan.case, kind).whole() for kind in _PROBES)
    for number, inputs in enumerate(rounds if others else ()):
        with progress.step("Running on other budgets", number / len(_PROBES)), suppress(Rejected):
            outputs = plan.kernel.run(inputs)
            for other in others:
                for name, theirs in other.kernel.run(inputs).items():
                    if (differs := beyond_rounding(plan, other, name, outputs[name], theirs)).any():
                        return [_finding(plan, other, name, differs)]
    return []


def _budgets(plan: Plan) -> list[tuple[int, int]]:
    """Cores and UB, the most telling first. A tiling may refuse some, or make nothing of them."""
    cores, ub_bytes = plan.case.cores, plan.case.ub_bytes
    fewer = min(plan.block_dim, cores) * 2 // 3 or cores + 2
    less, far_less = (round_down(ub_bytes // part, BLOCK_BYTES) for part in (2, 13))
    far_less = less if plan.schedule.n_tiles > _MANY_TILES else far_less
    return [(fewer, far_less), (1, ub_bytes), (fewer, less), (fewer, ub_bytes), (cores, less), (cores, 2 * ub_bytes)]


def _other_plans(plan: Plan, elements: int) -> list[Plan]:
    found: list[Plan] = []
    for cores, ub_bytes in dict.fromkeys(_budgets(plan)):
        with suppress(Rejected):
            case = plan.case.replace(cores=cores, ub_bytes=ub_bytes, soc=plan.case.chip.name)
            other = replace(make_plan(case), data=plan.data)
            if any(other.to_dict() == one.to_dict() for one in (plan, *found)) or other.kernel.past_limit(elements):
                continue
            # A kernel that was not written for this budget may stop, or not fit. That says nothing of this case.
            stops = any(fault.accuses and not is_scalar_read(fault) for fault in other.schedule.faults)
            if not stops and other.schedule.ub_bytes_used <= max(ub_bytes, plan.case.ub_bytes):
                found.append(other)
        if len(found) == _OTHER_PLANS:
            break
    return found


def beyond_rounding(plan: Plan, other: Plan, name: str, ours: Array, theirs: Array) -> Array:
    case = plan.case
    tolerance = tolerance_of(case, name, dict.fromkeys(ROUNDING, _rounding(plan, other)))
    if tolerance.relative and not is_float(ours.dtype):
        # A float that is rounded to an integer may now and then fall on the other side.
        differs = differences(case, name, theirs, ours, tolerance=Tolerance(0, bad_share=TIPPED_SHARE))
        return differs if differs.any() else beyond(theirs, ours, Tolerance(0, 1))
    return differences(case, name, theirs, ours, tolerance=tolerance)


def _rounding(plan: Plan, other: Plan) -> float:
    """Errors add up as a random walk: in the coarsest dtype from tile to tile, and in float32 within one."""
    case = plan.case
    coarsest = max(ROUNDING.get(tensor.dtype, 0) for tensor in case.tensors.values())
    results = min(case.sizes[name] for name in case.output_shapes) or 1
    steps = max(one.schedule.n_tiles for one in (plan, other)) / results
    return max(coarsest * max(2, math.sqrt(steps) / 2), 2**-22 * math.sqrt(max(case.sizes.values())))


def _finding(plan: Plan, other: Plan, name: str, differs: Array) -> Finding:
    budget = f"{words.count(other.case.cores, 'core')} with {other.case.ub_bytes:,} B of UB"
    message = (
        f"The output depends on the tiling: on {budget}{' and no edit' if plan.edit else ''}, the same inputs change "
        f"{np.count_nonzero(differs):,} of the {words.count(differs.size, 'element')} of {name} by more than rounding."
    )
    return Finding.of("depends_on_tiling", message, **at_flags(plan.schedule, name, differs))
