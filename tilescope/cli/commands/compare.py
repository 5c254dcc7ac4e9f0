"""`tilescope compare`: sets a case against a changed copy of itself, or against a link."""

import argparse

from tilescope.base import words
from tilescope.base.errors import BadInput
from tilescope.cli.arguments import Commands, add_case, add_json, case_of, print_json
from tilescope.cli.progress import progress_line
from tilescope.cost import CAVEAT
from tilescope.formats.links import from_link, from_params, to_params, usual_name
from tilescope.host.edits import split_assignments
from tilescope.model.case import Case
from tilescope.model.diagnostics import ExitStatus
from tilescope.search import comparing
from tilescope.search.comparing import Comparison
from tilescope.search.measures import TIME
from tilescope.search.variables import followers

_WIDEST = 40


def register(commands: Commands) -> None:
    parser = commands.add("compare", "Show what differs between the plans of two cases.", compare)
    add_case(parser)
    about = "how case B differs, such as x=65537, dtype=float16, soc=910B3 or edit=tileLength:100; or a whole link"
    parser.add_argument("--with", action="append", default=[], dest="changes", metavar="NAME=VALUE", help=about)
    add_json(parser)


def compare(args: argparse.Namespace) -> ExitStatus:
    case, edit = case_of(args)
    other, other_edit = _second(case, args.changes)
    with progress_line():
        compared = comparing.compare(comparing.planned("A", case, edit), comparing.planned("B", other, other_edit))
    if args.json:
        print_json(compared.to_dict())
    else:
        _print(compared)
    return compared.status


def _second(case: Case, items: list[str]) -> tuple[Case, dict[str, str]]:
    """Case A with the changes, and without A's edits, which belong to A's plan."""
    if not items:
        raise BadInput("Say how the second case differs, such as: --with dtype=float16")
    if len(items) == 1 and ("?" in items[0] or "&" in items[0]):
        return from_link(items[0])
    changes = [(usual_name(name), value) for item in items for name, value in split_assignments([item]).items()]
    names = {name for name, _ in changes}
    dropped = names | {name.lower() for name in followers(case)} | ({"cores", "ub_bytes"} if "soc" in names else set())
    if names & {name.lower() for name in case.inputs}:
        derived = [attr for attr in case.operator.attrs if callable(attr.default)]
        dropped |= {attr.name.lower() for attr in derived if attr.default(case.inputs) == case.attrs[attr.name]}
    return from_params([*((name, value) for name, value in to_params(case) if name.lower() not in dropped), *changes])


def _print(compared: Comparison) -> None:
    for name, side, verdict in zip("AB", (compared.a, compared.b), compared.verdicts, strict=True):
        print(f"{name}: {side.case} on {words.count(side.case.cores, 'core')}: {side.mode}; {verdict}")
    print(f"\n{compared.summary}")
    if parting := compared.parting:
        for name, decision in zip("AB", (parting.a, parting.b), strict=True):
            if decision and decision.numbers:
                print(f"  {name}: {decision.numbers}")
    if rows := compared.rows():
        table = [list(rows[0]), *(list(row.values()) for row in rows)]
        widths = [min(_WIDEST, max(map(len, column))) for column in zip(*table, strict=True)]
        print()
        for row in table:
            print("  ".join(map(str.ljust, row, widths)).rstrip())
    if any(change.name == TIME for change in compared.figures):
        print(f"\nTime: {CAVEAT.lower()}")
