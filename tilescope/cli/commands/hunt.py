"""`tilescope hunt`: searches the cases of one operator, or of all that --ops loads, for faults and waste."""

import argparse
import sys
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from typing import Any

from tilescope.base.errors import BadInput
from tilescope.cli import arguments, hunt_lines, own_tests, sarif_file
from tilescope.cli.arguments import Commands, print_json
from tilescope.cli.progress import progress_line
from tilescope.formats.sarif import Result
from tilescope.host.edits import split_assignments
from tilescope.model.diagnostics import ExitStatus
from tilescope.model.status import exit_status
from tilescope.search.hunt import hunting
from tilescope.search.hunt.finds import Hunt
from tilescope.search.hunt.many import OperatorHunt, hunt_each


def register(commands: Commands) -> None:
    parser = commands.add("hunt", "Search shapes for faults and waste, and shrink each to a minimal case.", hunt)
    parser.add_argument("op", nargs="?", help="an operator, or a link to start from; by default all that --ops loads")
    parser.add_argument("shapes", nargs="*", metavar="shape", help="a sound case to start from: one for each input")
    parser.add_argument("--dtype", help="by default, all that the operator takes")
    parser.add_argument("--attr", action="append", default=[], metavar="NAME=VALUE", help="hold an attribute fixed")
    arguments.add_stated(parser)
    about = "vary this constant of your C++ in the place of shapes; for a program, by default those that are sizes"
    parser.add_argument("--vary", action="append", metavar="NAME", help=about)
    arguments.add_platform(parser)
    parser.add_argument("--max-elements", help="in any tensor (2^22, and a few past 2^32 for your own operators)")
    parser.add_argument("--max-axis", help="the longest that an axis may be")
    parser.add_argument("--seed", help="the same seed tries the same cases (0)")
    parser.add_argument("--tries", help=f"how many cases to try, for each operator ({hunting.TRIES})")
    parser.add_argument("--seconds", help=f"stop after this long, for each operator ({hunting.SECONDS})")
    arguments.add_json(parser)
    sarif_file.add_option(parser)
    parser.set_defaults(edit=[])


def hunt(args: argparse.Namespace) -> ExitStatus:
    names = ("dtype", "vary", "max_elements", "max_axis", "seed", "tries", "seconds")
    options = {name: getattr(args, name) for name in names if getattr(args, name) is not None}
    options |= arguments.platform_of(args) | {"attrs": split_assignments(args.attr)}
    if args.op is None and _states_a_case(args) and len(args.loaded) == 1:
        args.op = args.loaded[0]
    if args.op:
        return _hunt_one(args, options)
    if not args.loaded or _states_a_case(args):
        raise BadInput("Name an operator, such as prelu, or give --ops FOLDER to check all of your own.")
    return _hunt_all(args, options)


def _states_a_case(args: argparse.Namespace) -> bool:
    return bool(args.shapes or args.shape or args.tensor_dtype or args.values or args.initial or args.set)


def _hunt_one(args: argparse.Namespace, options: dict[str, Any]) -> ExitStatus:
    latest: list[Hunt] = []
    sarif = sarif_file.SarifFile(args)
    try:
        with progress_line():
            start, edit = arguments.case_of(args) if _states_a_case(args) or "=" in args.op else (None, {})
            if edit:
                raise BadInput("A hunt tiles each case anew, so it cannot keep this link's edit. Leave that out.")
            options |= {"start": [start]} if start else {}
            found = hunting.hunt(start.op if start else args.op, **options, so_far=lambda one: _keep(latest, one))
    except KeyboardInterrupt:
        for one in latest:
            print("Stopped. This is what it had found by then.", file=sys.stderr)
            _print(one, args)
        raise
    _print(found, args)
    sarif.add(_results(found, args), found.limits)
    return sarif.write(found.status)


def _results(found: Hunt, args: argparse.Namespace) -> list[Result]:
    flags = own_tests.flags_of(args)
    return [
        Result(find.case, replace(find.finding, message=find.message), hunt_lines.run_command(find.case, flags))
        for find in found.finds
        if find.kind != "waste"
    ]


def _keep(latest: list[Hunt], found: Hunt) -> None:
    latest[:] = [found]


def _print(found: Hunt, args: argparse.Namespace) -> None:
    print(
        found.summary,
        found.platform,
        *hunt_lines.tried_lines(found.tried),
        sep="\n",
        file=sys.stderr if args.json else sys.stdout,
    )
    for find in found.finds:
        if args.json:
            print_json(find.to_dict())
        else:
            print(*hunt_lines.find_lines(find, own_tests.flags_of(args)), sep="\n")


def _hunt_all(args: argparse.Namespace, options: dict[str, Any]) -> ExitStatus:
    names = list(dict.fromkeys(args.loaded))
    rows: list[OperatorHunt] = []
    sarif = sarif_file.SarifFile(args)
    try:
        with closing(hunt_each(names, options)) as coming:
            for _ in names:
                with progress_line():
                    rows.append(next(coming))
                if args.json:
                    for record in _records(rows[-1]):
                        print_json(record)
                else:
                    print(*hunt_lines.row_lines(rows[-1], own_tests.flags_of(args)), sep="\n", flush=True)
    finally:
        if rows and not args.json:
            print("", *hunt_lines.table_lines(rows), "", sep="\n")
        if rows:
            print(hunt_lines.total(rows, len(names)), file=sys.stderr if args.json else sys.stdout)
    for row in rows:
        sarif.add(_results(row.hunt, args) if row.hunt else [], (f"{row.op}: {why}" for why in _unchecked(row)))
    return sarif.write(exit_status(row.outcome for row in rows))


def _unchecked(row: OperatorHunt) -> list[str]:
    return list(row.hunt.limits) if row.hunt else [str(row.problem)]


def _records(row: OperatorHunt) -> Iterator[dict[str, Any]]:
    """The operator's own record has `skipped`, so that --cases passes over it."""
    said = row.hunt.summary if row.hunt else str(row.problem)
    counts: dict[str, Any] = {"tries": row.hunt.tries if row.hunt else 0, "unchecked": _unchecked(row)}
    counts |= {"tried": row.hunt.tried.to_dict()} if row.hunt else {}
    yield {"id": row.op, "operator": row.op, "status": row.status, **counts, "case": None, "skipped": said}
    for find in row.hunt.finds if row.hunt else ():
        yield {"operator": row.op} | find.to_dict()
