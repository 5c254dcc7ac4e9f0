"""`tilescope ops`: the operators, from their declarations."""

import argparse

from tilescope.cli.arguments import OK, Commands
from tilescope.model.registry import operators


def register(commands: Commands) -> None:
    commands.add("ops", "List the operators, with their inputs, attributes, dtypes and chips.", handle)


def table() -> list[str]:
    rows = [("Operator", "Inputs", "Attributes", "dtypes", "Ships on"), ("---",) * 5]
    for op in operators().values():
        lists = ([item.name for item in op.inputs], [attr.name for attr in op.attrs], op.dtypes, op.families)
        inputs, attrs, dtypes, families = (", ".join(names) or "-" for names in lists)
        rows.append((op.name, inputs, attrs, dtypes, families))
    return ["| " + " | ".join(row) + " |" for row in rows]


def handle(args: argparse.Namespace) -> int:
    print("\n".join(table()))
    return OK
