"""`tilescope suggest`: changes that do a case's work in less time."""

import argparse

from tilescope.base import limits
from tilescope.cli import arguments, printing
from tilescope.cli.progress import progress_line
from tilescope.formats.records import case_keys
from tilescope.host.planning import plan
from tilescope.model.diagnostics import ExitStatus
from tilescope.search.advice.suggesting import advise


def register(commands: arguments.Commands) -> None:
    parser = commands.add("suggest", "Try changes that do the same work, and list those that save time.", handle)
    arguments.add_case(parser)
    arguments.add_json(parser)


def handle(args: argparse.Namespace) -> ExitStatus:
    made = plan(*arguments.case_of(args))
    with progress_line():
        advice = advise(made, tuning_seconds=limits.TUNING_SECONDS)
    if args.json:
        time = advice.time
        times = {"microseconds": time.microseconds, "floor": time.floor, "reason": time.reason, "untimed": time.untimed}
        found = {"suggestions": [one.to_dict() for one in advice.suggestions], "summary": advice.summary}
        arguments.print_json(case_keys(made.case, made.edit) | times | found)
    else:
        print("\n".join([*printing.case_lines(made.case), *printing.advice_lines(advice)]))
    return ExitStatus.PASSED
