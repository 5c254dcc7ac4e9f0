"""`tilescope hunt`: searches an operator's shapes for faults and waste."""

import argparse
import shlex
import sys

from tilescope.base import parse
from tilescope.cli.arguments import FAILED, OK, Commands, add_json, add_platform, platform_of, print_json
from tilescope.cli.progress import progress_line
from tilescope.host.edits import split_assignments
from tilescope.model.case import Case
from tilescope.search.hunt import hunting
from tilescope.search.hunt.hunting import Find


def register(commands: Commands) -> None:
    parser = commands.add("hunt", "Search shapes for faults and waste, and shrink each to a minimal case.", hunt)
    parser.add_argument("op", help="an operator")
    parser.add_argument("--dtype", help="by default, all that the operator takes")
    parser.add_argument("--attr", action="append", default=[], metavar="NAME=VALUE", help="hold an attribute fixed")
    add_platform(parser)
    parser.add_argument("--max-elements", default=hunting.MAX_ELEMENTS, help="in any tensor (%(default)s)")
    parser.add_argument("--max-axis", help="the longest that an axis may be")
    parser.add_argument("--seed", default=0, help="the same seed tries the same cases (%(default)s)")
    parser.add_argument("--tries", default=hunting.TRIES, help="how many cases to try (%(default)s)")
    parser.add_argument("--seconds", default=hunting.SECONDS, help="stop after this long (%(default)s)")
    add_json(parser)


def hunt(args: argparse.Namespace) -> int:
    options = {name: getattr(args, name) for name in ("dtype", "max_elements", "max_axis", "seed", "tries", "seconds")}
    with progress_line():
        found = hunting.hunt(args.op, attrs=split_assignments(args.attr), **platform_of(args), **options)
    print(found.summary, found.platform, sep="\n", file=sys.stderr if args.json else sys.stdout)
    for find in found.finds:
        if args.json:
            print_json(find.to_dict())
        else:
            _print(find, args.ops)
    return FAILED if found.faults else OK


def _print(find: Find, ops: list[str]) -> None:
    print(f"\n{'FAULT' if find.is_fault else 'waste'} {find.name}, in {find.count:,} of the cases")
    print(f"  {'minimal' if find.minimal else 'smallest so far'}: {find.case} ({find.mode or 'no plan'})")
    print(f"    {find.finding.message}")
    if find.is_fault:
        print(f"    {_run_command(find.case, ops)}")
    else:
        print(f"  worst: {find.worst_case}\n    {find.worst_finding.message}")


def _run_command(case: Case, ops: list[str]) -> str:
    options = [("--dtype", case.dtype)]
    for attr in case.operator.attrs:
        if (value := case.attrs[attr.name]) != attr.default:
            options.append(("--attr", f"{attr.name}={parse.as_text(value)}"))
    options += [("--cores", str(case.cores)), ("--ub", str(case.ub_bytes)), *(("--ops", path) for path in ops)]
    shapes = map(parse.as_text, case.inputs.values())
    return shlex.join(["tilescope", "run", case.op, *shapes, *(word for option in options for word in option)])
