"""Holds a run's outputs against those that the user expects, such as a golden file that NumPy wrote."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from tilescope.base import words
from tilescope.base.arithmetic import Array, ranges_where
from tilescope.base.dtypes import float_edges, is_float
from tilescope.base.errors import BadInput
from tilescope.host.planning import Plan
from tilescope.model.case import Case
from tilescope.model.diagnostics import Finding, Report
from tilescope.model.premises import Cause, Reason
from tilescope.schedule.places import at_ranges
from tilescope.values.inputs import read_tensor

# NumPy rounds once and sums in pairs, where a kernel rounds after each call.
_RELATIVE = {"float64": 1e-9, "float32": 1e-4, "float16": 4e-3, "bfloat16": 3e-2}
_SAMPLED, _AT_ONCE = 2**12, 2**16
_ADVICE = "Mend the other errors first, then step through this tile. Check that the values are for these inputs."


def read_expected(case: Case, expect: object, data: Mapping[str, Array]) -> dict[str, Array]:
    if not isinstance(expect, Mapping) or expect.keys() - case.output_shapes.keys():
        raise BadInput(f"expect maps the names of outputs to their values: {words.listed(case.output_shapes)}.", "data")
    if missing := [name for name in case.inputs if name not in data and name not in case.values]:
        raise BadInput(
            f"Expected values need the inputs that gave them, so give data for {words.listed(missing)}.", "data"
        )
    return {name: read_tensor(name, values, case).copy() for name, values in expect.items()}


def held_against(report: Report, plan: Plan, outputs: Mapping[str, Array], expected: Mapping[str, Array]) -> Report:
    wrong = list(_differences(plan, outputs, expected))
    errors = report.of("error")
    findings = [*errors, *wrong, *(finding for finding in report.findings if finding.severity != "error")]
    unchecked = dict(report.unchecked)
    if wrong or expected.keys() == outputs.keys():
        unchecked.pop("wrong_output", None)
    elif "wrong_output" in unchecked:
        why = f"No values are expected of {words.listed(sorted(outputs.keys() - expected))}."
        unchecked["wrong_output"] = Reason(Cause.NO_DEFINITION, why)
    return Report(findings, unchecked)


def _differences(plan: Plan, outputs: Mapping[str, Array], expected: Mapping[str, Array]) -> Iterator[Finding]:
    for name, values in expected.items():
        got, want, dtype = outputs[name].reshape(-1), values.reshape(-1), plan.case.dtype_of(name)
        relative = max(_RELATIVE[dtype], plan.case.operator.tolerance.get(dtype, 0)) if is_float(want.dtype) else 0
        differs = _beyond(got, want, relative) if relative else got != want
        if amount := int(np.count_nonzero(differs)):
            first, by = int(differs.argmax()), f" by more than {relative:.2%}" if relative else ""
            index = words.shape([int(part) for part in np.unravel_index(first, values.shape)])
            message = (
                f"{amount:,} of the {words.count(want.size, 'element')} of {name} differ from those expected{by}. "
                f"First, {name}{index} is {words.value(got[first])}, not {words.value(want[first])}."
            )
            schedule = plan.schedule
            place = at_ranges(schedule, name, ranges_where(differs))
            finding = Finding("wrong_output", "error", message, _ADVICE, amount, "elements", **place)
            yield replace(finding, source=finding.source or schedule.source, takes_turns=schedule.takes_turns)


def _beyond(got: Array, want: Array, relative: float) -> Array:
    """Terms that cancel leave an error of their own size, so a result near zero is judged by the usual one."""
    differs = np.empty(want.size, bool)
    with np.errstate(all="ignore"):
        sizes = np.abs(want[:: 1 + want.size // _SAMPLED].astype(np.float64))
        usual = float(np.median(finite)) if len(finite := sizes[np.isfinite(sizes)]) else 0
        absolute = max(relative * usual, float_edges(want.dtype)[0])
        for start in range(0, want.size, _AT_ONCE):
            part = slice(start, start + _AT_ONCE)
            ours, theirs = got[part].astype(np.float64), want[part].astype(np.float64)
            differs[part] = ~np.isclose(ours, theirs, relative, absolute, equal_nan=True)
    return differs
