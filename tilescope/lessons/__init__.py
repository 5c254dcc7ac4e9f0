"""Lessons: the TOML files in course/ and in a teacher's own. docs/lessons.md describes their form."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from tilescope.base.errors import Rejected
from tilescope.lessons.lesson import Lesson
from tilescope.lessons.reading import read_lesson

FOLDER_VARIABLE = "TILESCOPE_LESSONS"


class Course(NamedTuple):
    lessons: dict[str, Lesson]
    problems: list[str]  # one bad file never hides the others


def course(folder: str | os.PathLike[str] | None = None) -> Course:
    """The lessons in the order of their file names. A teacher's replaces a built-in one of the same name."""
    found = Course({}, [])
    paths = sorted(Path(__file__).with_name("course").glob("*.toml"))
    if folder := folder or os.environ.get(FOLDER_VARIABLE):
        if not (own := sorted(Path(folder).expanduser().glob("[!.]*.toml"))):
            found.problems.append(f"{folder} is not a folder with .toml lessons in it.")
        paths += own
    for path in paths:
        name = re.sub(r"^\d+[-_ ]", "", path.stem).lower()
        try:
            found.lessons[name] = read_lesson(name, path)
        except Rejected as error:
            found.problems.append(f"{path.name}: {error}")
    return found
