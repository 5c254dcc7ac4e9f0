"""Plans a second, from dicts, over each main operator's examples."""

import tilescope
from benchmarks.measure import afresh, cpu_seconds, table
from tilescope.model.case import examples

_PLANS = 3000


def _row(name: str) -> list[str]:
    operator = tilescope.operators()[name]
    cases = [case.to_dict() for case in examples(operator).values()]
    (seconds,) = cpu_seconds(lambda: [tilescope.plan(cases[n % len(cases)]).block_dim for n in range(_PLANS)])
    return [operator.label, f"{round(_PLANS / seconds, -2):,.0f}"]


def report() -> list[str]:
    main = [operator.name for operator in tilescope.operators().values() if operator.group == "Main"]
    return table(("Operator", "Plans a second"), (afresh(_row, name) for name in main))
