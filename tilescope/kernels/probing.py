"""Holds a kernel of any kind against its operator's definition."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from tilescope.base.arithmetic import Array, ranges_where
from tilescope.model.diagnostics import Finding
from tilescope.schedule.places import at_ranges
from tilescope.schedule.protocol import Schedule
from tilescope.values.definition import differences, expected_outputs
from tilescope.values.inputs import probes

Tensors = Mapping[str, Array]
ADVICE = "Mend the other errors first, then step through this tile and compare its sources with the definition's."
NO_DEFINITION = "The operator has no definition to hold its output against."


def probe(
    schedule: Schedule, run: Callable[[Tensors], Tensors], rounds: Iterable[Tensors] | None = None
) -> Finding | None:
    """The first difference on these rounds of inputs, or on made ones."""
    case = schedule.case
    if case.operator.definition is None:
        return None
    for inputs in (one.whole() for one in probes(case)) if rounds is None else rounds:
        expected = expected_outputs(case, inputs)  # first, so that its temporaries are gone before the outputs exist
        for name, output in run(inputs).items():
            differs = differences(case, name, output, expected[name]).reshape(-1)
            if amount := int(np.count_nonzero(differs)):
                of = "output elements" if len(expected) == 1 else f"elements of {name}"
                message = f"{amount:,} of the {differs.size:,} {of} differ from the definition."
                place = at_ranges(schedule, name, ranges_where(differs))
                return Finding("wrong_output", "error", message, ADVICE, amount, "elements", **place)
    return None


def from_gap(known: Sequence[Finding]) -> Finding | None:
    """An output with a gap is wrong, whatever the values."""
    gap = next((finding for finding in known if finding.name == "unwritten_output"), None)
    message = "The unwritten elements keep whatever the memory held before."
    return gap and replace(gap, name="wrong_output", message=message, advice=ADVICE)
