"""`tilescope sweep`: varies a case, and lists its modes and cliffs."""

import argparse
import itertools
import string
import sys
from collections.abc import Iterator

from tilescope.base import words
from tilescope.base.errors import BadInput
from tilescope.cli.arguments import Commands, add_case, add_json, case_of, print_json
from tilescope.cli.console import print_csv
from tilescope.cli.progress import progress_line
from tilescope.model.diagnostics import ExitStatus
from tilescope.model.status import exit_status
from tilescope.search.sweep import sweeping
from tilescope.search.sweep.points import DETAILS, Point
from tilescope.search.sweep.sweeping import Sweep


def register(commands: Commands) -> None:
    parser = commands.add("sweep", "Vary one or two things in a case, and list its modes and cliffs.", sweep)
    add_case(parser)
    about = "such as x.1=1..4096, cores=8,16,32 or just C; give it twice for a map"
    parser.add_argument("--vary", action="append", default=[], metavar="NAME[=VALUES]", help=about)
    parser.add_argument("--points", help=f"in a range: {sweeping.CURVE_POINTS}, or {sweeping.MAP_POINTS} for a map")
    parser.add_argument("--detail", choices=DETAILS, type=str.lower, help="faults, or modes for a map")
    parser.add_argument("--csv", choices=("points", "cliffs"), help="print this table as CSV")
    add_json(parser)


def sweep(args: argparse.Namespace) -> ExitStatus:
    case, edit = case_of(args)
    if edit:
        raise BadInput("A sweep tiles each case afresh, so it takes no edit. Use compare to see what an edit does.")
    if args.json and args.csv:
        raise BadInput("Give --json or --csv, not both.")
    vary = {name.strip(): values.strip() for name, _, values in (item.partition("=") for item in args.vary)}
    if len(vary) != len(args.vary) or len(vary) > 2:
        raise BadInput("Give --vary once, or twice with different names.")
    with progress_line():
        swept = sweeping.sweep(case, vary or None, points=args.points, detail=args.detail)
        cliffs = swept.cliffs
    if args.json or args.csv:
        print(swept.summary, swept.cliff_summary, file=sys.stderr)
    if args.json:
        for record in (*(point.to_dict() for point in swept.points), *(cliff.to_dict() for cliff in cliffs)):
            print_json(record)
    elif args.csv:
        print_csv(swept.rows() if args.csv == "points" else swept.cliff_rows())
    else:
        print("\n".join(_lines(swept)))
    if all(point.rejected and point.status is None for point in swept.points):
        return ExitStatus.FAILED
    return exit_status(point.status for point in (*swept.points, *(cliff.worse for cliff in cliffs)))


def _lines(swept: Sweep) -> Iterator[str]:
    yield f"{swept.case} on {words.count(swept.case.cores, 'core')} with {swept.case.ub_bytes:,} B of UB"
    for span in swept.spans:
        yield f"{span.variable.label} from {span.show(span.values[0])} to {span.show(span.values[-1])}"
    yield swept.summary + "\n"
    yield from _bands(swept) if len(swept.spans) == 1 else _map(swept)
    yield "\n" + swept.cliff_summary
    for cliff in swept.cliffs:
        yield f"  {cliff.place}: {cliff.account}\n      {cliff.cause}"


def _told(point: Point) -> str:
    found = [*point.faults, *(f"a doubt of {name}" for name in point.doubts)]
    return point.state + (f", with {words.listed(found)}" if found else "")


def _bands(swept: Sweep) -> Iterator[str]:
    (span,) = swept.spans
    for told, run in itertools.groupby(swept.curve, _told):
        points = list(run)
        ends = dict.fromkeys(span.show(point.values[span.variable.name]) for point in (points[0], points[-1]))
        yield f"  {' to '.join(ends):>24}  {told} {points[0].rejected or ''}".rstrip()


def _map(swept: Sweep) -> Iterator[str]:
    across, up = swept.spans
    kinds = dict.fromkeys(map(_told, swept.points))
    letters = dict(zip(kinds, itertools.cycle(string.ascii_letters)))
    cells, width = "".join(letters[_told(point)] for point in swept.points), len(across.values)
    for row, value in reversed(list(enumerate(up.values))):
        yield f"{up.show(value):>14} {cells[row * width : (row + 1) * width]}"
    yield f"{up.variable.name:>14} up, {across.variable.name} across"
    yield from (f"  {letter}: {told}" for told, letter in letters.items())
