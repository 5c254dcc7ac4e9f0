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
from tilescope.model.premises import Reason
from tilescope.values.inputs import KINDS, Inputs, default_kind, read_data
from tilescope.verify.definition import expected_outputs
from tilescope.verify.golden import held_against, read_expected
from tilescope.verify.tolerance import differences


class Run:
    """Each part is worked out when it is first asked for. `output`, `expected` and `differs` are the first output's."""

    def __init__(self, plan: Plan, values: Inputs, golden: Mapping[str, Array] | None = None) -> None:
        self.plan, self._values, self._golden = plan, values, golden
        self.skipped = plan.kernel.past_limit(limits.SIMULATED_ELEMENTS)  # why there is no output, or None
        if values.given and plan.is_recorded and not self.skipped:
            data = {name: tensor.copy() for name, tensor in self.inputs.items()}
            self.plan = replace(plan, data=data, given=list(values.given))
            self.inputs = dict(self.plan.data)

    @lazy
    def inputs(self) -> dict[str, Array]:
        if self.skipped:
            raise TooLarge(self.skipped)
        return self._values.whole()

    @lazy
    def outputs(self) -> dict[str, Array]:
        inputs = self.inputs
        return self.plan.kernel.run(self.plan.data or inputs)

    @lazy
    def expected_outputs(self) -> dict[str, Array]:
        """The operator's definition on the same inputs."""
        return expected_outputs(self.plan.case, self.inputs)

    @lazy
    def differences(self) -> dict[str, Array]:
        """True where an output is not as expected. This is about these inputs; `faults` is about the plan."""
        expected, case = self.expected_outputs, self.plan.case
        return {
            name: differences(case, name, output, expected[name], self.inputs) for name, output in self.outputs.items()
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
        report = check(self.plan, simulate_up_to=simulate_up_to)
        if not self._golden or self.skipped or "wrong_output" in self.plan.schedule.unchecked:
            return report
        return held_against(report, self.plan, self.inputs, self.outputs, self._golden)

    @property
    def findings(self) -> list[Finding]:
        return self.report.findings

    @property
    def faults(self) -> list[str]:
        return self.report.faults

    @property
    def unchecked(self) -> dict[str, Reason]:
        return self.report.unchecked


def run(
    plan: Plan | Case | Mapping[str, Any],
    data: Mapping[str, Any] | None = None,
    *,
    expect: Mapping[str, Any] | None = None,
    values: str | None = None,
    seed: int = 0,
) -> Run:
    """Run a plan on `data`. An input that is not in it is made: `values` names one of the KINDS.

    An output that differs from the array of its name in `expect` is a wrong_output.
    """
    plan = plan if isinstance(plan, Plan) else make_plan(plan)
    if values not in (None, *KINDS):
        raise BadInput(f"values is {words.listed(KINDS, 'or')}, not {words.quoted(values)}.", "values")
    given = {} if data is None else read_data(plan.case, data)
    golden = read_expected(plan.case, expect, given) if expect else None
    made = Run(plan, Inputs(plan.case, values or default_kind(plan.case), seed, given), golden)
    if given and not made.skipped:
        _ = made.output  # now, before the caller changes its arrays
    return made
