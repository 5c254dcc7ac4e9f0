"""Holds a run's outputs against those that the user expects, such as a golden file that NumPy wrote."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from tilescope.base import words
from tilescope.base.arithmetic import Array, ranges_where
from tilescope.base.dtypes import is_float
from tilescope.base.errors import BadInput
from tilescope.host.planning import Plan
from tilescope.model.case import Case
from tilescope.model.diagnostics import Finding, Report
from tilescope.model.premises import Cause, Reason
from tilescope.schedule.places import at_ranges
from tilescope.values.inputs import Tensors, read_tensor
from tilescope.verify.tolerance import BETWEEN_IMPLEMENTATIONS, differences, tolerance_of

_ADVICE = "Mend the other errors first, then step through this tile. Check that the values are for these inputs."


def read_expected(case: Case, expect: object, data: Tensors) -> dict[str, Array]:
    if not isinstance(expect, Mapping) or expect.keys() - case.output_shapes.keys():
        raise BadInput(f"expect maps the names of outputs to their values: {words.listed(case.output_shapes)}.", "data")
    if missing := [name for name in case.inputs if name not in data and name not in case.values]:
        raise BadInput(
            f"Expected values need the inputs that gave them, so give data for {words.listed(missing)}.", "data"
        )
    return {name: read_tensor(name, values, case).copy() for name, values in expect.items()}


def held_against(report: Report, plan: Plan, inputs: Tensors, outputs: Tensors, expected: Tensors) -> Report:
    wrong = list(_differences(plan, inputs, outputs, expected))
    errors = report.of("error")
    findings = [*errors, *wrong, *(finding for finding in report.findings if finding.severity != "error")]
    unchecked = dict(report.unchecked)
    if wrong or expected.keys() == outputs.keys():
        unchecked.pop("wrong_output", None)
    elif "wrong_output" in unchecked:
        why = f"No values are expected of {words.listed(sorted(outputs.keys() - expected))}."
        unchecked["wrong_output"] = Reason(Cause.NO_DEFINITION, why)
    return Report(findings, unchecked)


def _differences(plan: Plan, inputs: Tensors, outputs: Tensors, expected: Tensors) -> Iterator[Finding]:
    for name, values in expected.items():
        got, want = outputs[name].reshape(-1), values.reshape(-1)
        tolerance = tolerance_of(plan.case, name, BETWEEN_IMPLEMENTATIONS)
        differs = differences(plan.case, name, got, want, inputs, tolerance)
        if amount := int(np.count_nonzero(differs)):
            first, by = int(differs.argmax()), " by more than the tolerance" if is_float(got.dtype) else ""
            index = words.shape([int(part) for part in np.unravel_index(first, values.shape)])
            message = (
                f"{amount:,} of the {words.count(want.size, 'element')} of {name} differ from those expected{by}. "
                f"First, {name}{index} is {words.value(got[first])}, not {words.value(want[first])}."
            )
            schedule = plan.schedule
            place = at_ranges(schedule, name, ranges_where(differs))
            finding = Finding("wrong_output", "error", message, _ADVICE, amount, "elements", **place)
            yield replace(finding, source=finding.source or schedule.source, takes_turns=schedule.takes_turns)
