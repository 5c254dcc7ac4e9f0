"""A run of a plan's kernel: its outputs, and what the checks find."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from tilescope.base import limits, words
from tilescope.base.arithmetic import Array
from tilescope.base.errors import BadInput, TooLarge
from tilescope.base.lazy import lazy
from tilescope.checks import Finding, Report
from tilescope.engine.checking import check
from tilescope.host.planning import Plan
from tilescope.host.planning import plan as make_plan
from tilescope.model.case import Case
from tilescope.model.first_case import case_or_first
from tilescope.model.premises import Reason
from tilescope.model.tensors import Golden
from tilescope.values.inputs import KINDS, Inputs, default_kind, read_data
from tilescope.verify.definition import expected_outputs
from tilescope.verify.domain import inside_domain
from tilescope.verify.golden import read_expected
from tilescope.verify.tolerance import BETWEEN_IMPLEMENTATIONS, differences, tolerance_of


class Run:
    """Each part is worked out when it is first asked for. `output`, `expected` and `differs` are the first output's."""

    def __init__(self, plan: Plan, values: Inputs, golden: Mapping[str, Array] | None = None) -> None:
        self.plan, self._values = plan, values
        self.skipped = plan.kernel.past_limit(limits.SIMULATED_ELEMENTS)  # why there is no output, or None
        if not golden and plan.golden and _are_equal(values.given, plan.golden.inputs):
            golden = plan.golden.outputs
        self._golden = golden if golden and golden.keys() == plan.case.output_shapes.keys() else None
        self.has_expected = bool(self._golden or plan.case.operator.definition)
        if values.given and plan.is_recorded and not self.skipped:
            data = {name: tensor.copy() for name, tensor in self.inputs.items()}
            self.plan = replace(plan, data=data, given=list(values.given), golden=None)
            self.inputs = dict(self.plan.data)
        if golden and not self.skipped:
            inputs = self.plan.data or {name: tensor.copy() for name, tensor in self.inputs.items()}
            self.plan = replace(self.plan, golden=Golden(inputs, golden))

    @lazy
    def inputs(self) -> dict[str, Array]:
        if self.skipped:
            raise TooLarge(self.skipped)
        inputs = self._values.whole()
        if self.plan.is_recorded and self._values.kind != "special":  # loop nests make each tile's values anew
            return dict(inside_domain(self.plan.case, inputs, self._values.given))
        return inputs

    @lazy
    def outputs(self) -> dict[str, Array]:
        inputs = self.inputs
        return self.plan.kernel.run((self._values.given and self.plan.data) or inputs)

    @lazy
    def expected_outputs(self) -> dict[str, Array]:
        """The operator's definition on the same inputs, or else the values that the user expects."""
        if self._golden and not self.plan.case.operator.definition:
            return dict(self._golden)
        return expected_outputs(self.plan.case, self.inputs)

    @lazy
    def differences(self) -> dict[str, Array]:
        """True where an output is not as expected. This is about these inputs; `faults` is about the plan."""
        expected, case = self.expected_outputs, self.plan.case
        unstated = None if case.operator.definition else BETWEEN_IMPLEMENTATIONS
        return {
            name: differences(case, name, output, expected[name], self.inputs, tolerance_of(case, name, unstated))
            for name, output in self.outputs.items()
        }

    @property
    def output(self) -> Array:
        return self.outputs[self.plan.case.output_name]

    @property
    def expected(self) -> Array:
        return self.expected_outputs[self.plan.case.output_name]

    @property
    def differs(self) -> Array:
        return self.differences[self.plan.case.output_name]

    @lazy
    def report(self) -> Report:
        return self.checked(limits.SIMULATED_ELEMENTS)

    def checked(self, simulate_up_to: int) -> Report:
        return check(self.plan, simulate_up_to=simulate_up_to)

    @property
    def findings(self) -> list[Finding]:
        return self.report.findings

    @property
    def faults(self) -> list[str]:
        return self.report.faults

    @property
    def unchecked(self) -> dict[str, Reason]:
        return self.report.unchecked


def _are_equal(one: Mapping[str, Array], other: Mapping[str, Array]) -> bool:
    return one.keys() == other.keys() and all(one[name].tobytes() == other[name].tobytes() for name in one)


def run(
    plan: Plan | Case | Mapping[str, Any] | str,
    data: Mapping[str, Any] | None = None,
    *,
    expect: Mapping[str, Any] | None = None,
    values: str | None = None,
    seed: int = 0,
) -> Run:
    """Run a plan on `data`. An input that is not in it is made: `values` names one of the KINDS.

    What the case leaves unsaid comes from the arrays, and else from the operator's first case.
    An output that differs from the array of its name in `expect` is a wrong_output.
    """
    plan = plan if isinstance(plan, Plan) else make_plan(case_or_first(plan, data))
    if plan.golden and data is None and values is None:
        data = plan.golden.inputs
    if values not in (None, *KINDS):
        raise BadInput(f"values is {words.listed(KINDS, 'or')}, not {words.quoted(values)}.", "values")
    given = {} if data is None else read_data(plan.case, data)
    golden = read_expected(plan.case, expect, given) if expect else None
    made = Run(plan, Inputs(plan.case, values or default_kind(plan.case), seed, given), golden)
    if given and not made.skipped:
        _ = made.output  # now, before the caller changes its arrays
    return made
