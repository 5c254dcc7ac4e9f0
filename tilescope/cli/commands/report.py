"""`tilescope report`: a case as one HTML file."""

import argparse
import sys
from pathlib import Path

from tilescope.cli import arguments
from tilescope.host.planning import plan


def register(commands: arguments.Commands) -> None:
    parser = commands.add("report", "Write a case as one HTML file that opens offline.", handle)
    arguments.add_case(parser)
    parser.add_argument("-o", "--output", default="tilescope-report.html", metavar="FILE", help="default: %(default)s")


def handle(args: argparse.Namespace) -> int:
    from tilescope.figures.report import report_html

    Path(args.output).write_text(report_html(plan(*arguments.case_of(args))), encoding="utf-8")
    print(f"Wrote {args.output}", file=sys.stderr)
    return arguments.OK
