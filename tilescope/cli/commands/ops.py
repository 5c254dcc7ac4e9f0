"""`tilescope ops`: the operators, from their declarations."""

import argparse
import sys

from tilescope.base.errors import OperatorError
from tilescope.cli.arguments import OK, Commands
from tilescope.model.registry import find_operator, is_compiled, listing

_MOST_COMPILED = 10  # of more C++ operators than this, only the names are listed


def register(commands: Commands) -> None:
    commands.add("ops", "List the operators, with their inputs, attributes, dtypes and chips.", handle)


def table() -> list[str]:
    rows: list[tuple[str, ...]] = [("Operator", "Inputs", "Attributes", "dtypes", "Ships on"), ("---",) * 5]
    names = [item.name for item in listing()]
    compiles_all = sum(map(is_compiled, names)) <= _MOST_COMPILED
    for name in names:
        try:
            op = find_operator(name) if compiles_all or not is_compiled(name) else None
        except OperatorError as error:
            print(f"tilescope: {name}: {error}", file=sys.stderr)
            op = None
        if op is None:
            rows.append((name, *["?"] * 4))
            continue
        lists = ([item.name for item in op.inputs], [attr.name for attr in op.attrs], op.dtypes, op.families)
        inputs, attrs, dtypes, families = (", ".join(names) or "-" for names in lists)
        rows.append((op.name, inputs, attrs, dtypes, families))
    return ["| " + " | ".join(row) + " |" for row in rows]


def handle(args: argparse.Namespace) -> int:
    print("\n".join(table()))
    return OK
