"""Plans a second, from dicts, over each main operator's examples."""

import tilescope
from benchmarks.measure import cpu_seconds, table
from tilescope.model.case import examples
from tilescope.model.declaration import Operator

_PLANS = 3000


def _row(operator: Operator) -> list[str]:
    cases = [case.to_dict() for case in examples(operator).values()]
    (seconds,) = cpu_seconds(lambda: [tilescope.plan(cases[n % len(cases)]).block_dim for n in range(_PLANS)])
    return [operator.label, f"{round(_PLANS / seconds, -2):,.0f}"]


def report() -> list[str]:
    main = [operator for operator in tilescope.operators().values() if operator.group == "Main"]
    return table(("Operator", "Plans a second (target: 10,000)"), map(_row, main))
