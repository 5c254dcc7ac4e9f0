"""Holds a run's outputs against those that the user expects, such as a golden file that NumPy wrote."""

from collections.abc import Iterator, Mapping

import numpy as np

from tilescope.base import limits, words
from tilescope.base.arithmetic import Array
from tilescope.base.errors import BadInput
from tilescope.host.planning import Plan
from tilescope.model.case import Case
from tilescope.model.diagnostics import Finding, Report
from tilescope.model.premises import Cause, Reason
from tilescope.model.tensors import Golden
from tilescope.schedule.places import at_flags
from tilescope.values.inputs import Tensors, read_tensor
from tilescope.verify.tolerance import BETWEEN_IMPLEMENTATIONS, differences, first_difference, tolerance_of

_ADVICE = "Mend the other errors first, then step through this tile. Check that the values are for these inputs."


def read_expected(case: Case, expect: object, data: Tensors) -> dict[str, Array]:
    if not isinstance(expect, Mapping) or expect.keys() - case.output_shapes.keys():
        raise BadInput(f"expect maps the names of outputs to their values: {words.listed(case.output_shapes)}.", "data")
    if missing := [name for name in case.inputs if name not in data and name not in case.values]:
        raise BadInput(f"Expected values need their inputs, so give data for {words.listed(missing)}.", "data")
    return {name: read_tensor(name, values, case).copy() for name, values in expect.items()}


def held_against(report: Report, plan: Plan, golden: Golden) -> Report:
    if plan.kernel.past_limit(limits.SIMULATED_ELEMENTS) or "wrong_output" in plan.schedule.unchecked:
        return report
    outputs, expected = plan.kernel.run(plan.data or golden.inputs), golden.outputs
    wrong = list(_differences(plan, golden.inputs, outputs, expected))
    differing = {finding.tensor for finding in wrong}
    findings = [one for one in report.findings if one.name != "wrong_output" or one.tensor not in differing] + wrong
    unchecked = dict(report.unchecked)
    kept = {
        name for name in outputs if name in golden.inputs and outputs[name].tobytes() == golden.inputs[name].tobytes()
    }
    if wrong or not (unjudged := sorted(outputs.keys() - expected - kept)):
        unchecked.pop("wrong_output", None)
    elif "wrong_output" in unchecked:
        why = f"No values are expected of {words.listed(unjudged)}."
        unchecked["wrong_output"] = Reason(Cause.NO_DEFINITION, why)
    return Report(findings, unchecked)


def _differences(plan: Plan, inputs: Tensors, outputs: Tensors, expected: Tensors) -> Iterator[Finding]:
    for name, want in expected.items():
        got, tolerance = outputs[name], tolerance_of(plan.case, name, BETWEEN_IMPLEMENTATIONS)
        if (differs := differences(plan.case, name, got, want, inputs, tolerance)).any():
            count = f"{np.count_nonzero(differs):,} of the {words.count(want.size, 'element')} of {name}"
            message = f"{count} differ from those expected. {first_difference(name, got, want, inputs, differs)}"
            yield Finding.of("wrong_output", message, advice=_ADVICE, **at_flags(plan.schedule, name, differs))
