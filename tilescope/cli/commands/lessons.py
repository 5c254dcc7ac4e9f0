"""`tilescope lessons`: lists the lessons, and tries each at every setting of its controls."""

import argparse
import sys

from tilescope.cli.arguments import Commands
from tilescope.model.diagnostics import ExitStatus


def register(commands: Commands) -> None:
    parser = commands.add("lessons", "List the lessons with their links, and check them.", check)
    parser.add_argument("folder", nargs="?", help="a folder of your own lessons; by default, $TILESCOPE_LESSONS")


def check(args: argparse.Namespace) -> ExitStatus:
    from tilescope.base.translation import LANGUAGES
    from tilescope.lessons import course

    for lesson in course(args.folder).lessons.values():
        print(f"{lesson.link:<36} {lesson.title}")
    problems = []
    for language in LANGUAGES:
        lessons, unreadable = course(args.folder, language)
        problems += [*unreadable, *filter(None, (lesson.problem() for lesson in lessons.values()))]
    for problem in dict.fromkeys(problems):
        print(f"tilescope: {problem}", file=sys.stderr)
    return ExitStatus.FAILED if problems else ExitStatus.PASSED
