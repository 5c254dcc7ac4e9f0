"""Lessons: the TOML files in course/ and in a teacher's own. docs/lessons.md describes their form."""

import os
import re
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from tilescope.base.errors import Rejected
from tilescope.base.translation import phrase
from tilescope.lessons.lesson import Lesson
from tilescope.lessons.reading import read_lesson
from tilescope.lessons.texts import in_natural_order

FOLDER_VARIABLE = "TILESCOPE_LESSONS"
GLOSSARY = "glossary"  # in a link, where a lesson's name would be
_OTHERS = phrase("More lessons")


class Course(NamedTuple):
    lessons: dict[str, Lesson]
    problems: list[str]  # one bad file never hides the others

    def parts(self) -> dict[str, list[Lesson]]:
        parts: dict[str, list[Lesson]] = {}
        for lesson in self.lessons.values():
            parts.setdefault(lesson.part, []).append(lesson)
        return parts


def course(folder: str | os.PathLike[str] | None = None, language: str = "en") -> Course:
    """The lessons, part by part. A teacher's replaces a built-in one of the same name."""
    found = Course({}, [])
    for path in _files(Path(__file__).with_name("course")):
        _add(found, read_lesson(_name_of(path), path, language))
    if folder := folder or os.environ.get(FOLDER_VARIABLE):
        _add_folder(found, Path(folder), language)
    return Course({lesson.name: lesson for part in found.parts().values() for lesson in part}, found.problems)


def _add_folder(found: Course, folder: Path, language: str) -> None:
    if not (paths := _files(folder.expanduser())):
        found.problems.append(f"{folder} is not a folder with .toml lessons in it.")
    for path in paths:
        try:
            lesson = read_lesson(_name_of(path), path, language)
        except Rejected as error:
            found.problems.append(f"{path.name}: {error}")
            continue
        _add(found, lesson)
        if problem := lesson.problem_at(lesson.question.at):
            found.problems.append(problem)


def _add(found: Course, lesson: Lesson) -> None:
    replaced = found.lessons.get(lesson.name)
    found.lessons[lesson.name] = replace(lesson, part=lesson.part or (replaced.part if replaced else _OTHERS))


def _files(folder: Path) -> list[Path]:
    return [folder / name for name in in_natural_order(path.name for path in folder.glob("[!.]*.toml"))]


def _name_of(path: Path) -> str:
    name = re.sub(r"^\d+[-_ ]", "", path.stem).lower()
    return f"{name}-lesson" if name == GLOSSARY else name
