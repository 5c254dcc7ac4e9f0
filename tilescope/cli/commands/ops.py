"""`tilescope ops`: the operators, from their declarations."""

import argparse
import sys

from tilescope.base.errors import OperatorError
from tilescope.cli.arguments import Commands
from tilescope.model.diagnostics import ExitStatus
from tilescope.model.registry import find_operator, is_compiled, listing
from tilescope.model.status import Outcome, exit_status

_MOST_COMPILED = 10  # of more C++ operators than this, only the names are listed


def register(commands: Commands) -> None:
    commands.add("ops", "List the operators, with their inputs, attributes, dtypes and chips.", handle)


def handle(args: argparse.Namespace) -> ExitStatus:
    outcomes: list[Outcome] = [ExitStatus.PASSED]
    rows: list[tuple[str, ...]] = [("Operator", "Inputs", "Attributes", "dtypes", "Ships on"), ("---",) * 5]
    names = [item.name for item in listing()]
    compiles_all = sum(map(is_compiled, names)) <= _MOST_COMPILED
    for name in names:
        try:
            op = find_operator(name) if compiles_all or not is_compiled(name) else None
        except OperatorError as error:
            print(f"tilescope: {name}: {error}", file=sys.stderr)
            outcomes.append(error)
            op = None
        if op is None:
            rows.append((name, *["?"] * 4))
            continue
        lists = ([item.name for item in op.inputs], [attr.name for attr in op.attrs], op.dtypes, op.families)
        inputs, attrs, dtypes, families = (", ".join(names) or "-" for names in lists)
        rows.append((op.name, inputs, attrs, dtypes, families))
    print("\n".join("| " + " | ".join(row) + " |" for row in rows))
    return exit_status(outcomes)
