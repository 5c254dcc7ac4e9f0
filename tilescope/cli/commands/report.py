"""`tilescope report`: a case as one HTML file."""

import argparse
import sys

from tilescope.cli import arguments, output_files
from tilescope.cli.progress import progress_line
from tilescope.engine.running import run
from tilescope.host.planning import plan
from tilescope.model.diagnostics import ExitStatus
from tilescope.model.status import exit_status


def register(commands: arguments.Commands) -> None:
    parser = commands.add("report", "Write a case as one HTML file that opens offline.", handle)
    arguments.add_case(parser)
    output_files.add_options(parser, "tilescope-report.html")


def handle(args: argparse.Namespace) -> ExitStatus:
    from tilescope.figures.report import report_html

    path, made = output_files.destination(args), plan(*arguments.case_of(args))
    with progress_line():
        text, report = report_html(made), run(made).report
    if path:
        path.write_text(text, encoding="utf-8")
        print(f"Wrote {args.output}. Verdict: {report.verdict}", file=sys.stderr)
    else:
        sys.stdout.buffer.write(text.encode())
    return exit_status([report])
