"""`tilescope lessons`: lists the lessons, and tries each at every setting of its controls."""

import argparse
import sys

from tilescope.cli.arguments import FAILED, OK, Commands


def register(commands: Commands) -> None:
    parser = commands.add("lessons", "List the lessons with their links, and check them.", check)
    parser.add_argument("folder", nargs="?", help="a folder of your own lessons; by default, $TILESCOPE_LESSONS")


def check(args: argparse.Namespace) -> int:
    from tilescope.lessons import course

    lessons, problems = course(args.folder)
    for lesson in lessons.values():
        print(f"{lesson.link:<36} {lesson.title}")
        if problem := lesson.problem():
            problems.append(f"{lesson.name}: {problem}")
    for problem in problems:
        print(f"tilescope: {problem}", file=sys.stderr)
    return FAILED if problems else OK
