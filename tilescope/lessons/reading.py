"""From a lesson's file to a Lesson, with a message for each way in which the file can be wrong."""

import tomllib
from pathlib import Path
from typing import Any

from tilescope.base import parse, words
from tilescope.base.errors import BadInput
from tilescope.lessons.facts import FACTS
from tilescope.lessons.glossary import find_entry
from tilescope.lessons.lesson import PLACEHOLDER, VIEWS, Control, Lesson, Question

_MOST_CONTROLS, _MOST_VALUES = 2, 12
_KINDS: dict[type, str] = {str: "text in quotes", list: "a list", dict: "a table"}


def read_lesson(name: str, path: Path) -> Lesson:
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise BadInput("Save the file as UTF-8.") from None
    except (tomllib.TOMLDecodeError, OSError) as error:
        raise BadInput(f"{error}.") from None
    given = _checked(
        table,
        "The lesson",
        {"title": str, "text": str, "case": dict, "controls": list, "question": dict},
        {"readout": "", "show": ["per_core"], "terms": [], "edit": {}, "solved": ""},
    )
    controls = [_control(control) for control in given["controls"]]
    start = {control.name: control.start for control in controls}
    if not 1 <= len(start) == len(controls) <= _MOST_CONTROLS:
        raise BadInput("A lesson has one or two [[controls]], with different names.")
    for view in given["show"]:
        if view not in VIEWS:
            raise BadInput(f"show has {words.quoted(view)}, which is not {words.listed(VIEWS, 'or')}.")
    case, edit = _as_texts(given["case"]), _as_texts(given["edit"])
    if unmatched := sorted({*PLACEHOLDER.findall(" ".join([*case.values(), *edit.values()]))} ^ {*start}):
        raise BadInput(f"{{{unmatched[0]}}} must be both a control's name and used in [case] or [edit].")
    question = _checked(given["question"], "[question]", {"ask": str, "at": dict, "answer": str, "explain": str}, {})
    at = start | _as_texts(question["at"])
    if len(at) > len(start) or any(at[control.name] not in control.values for control in controls):
        raise BadInput("The question's `at` must give controls of this lesson values from their lists.")
    read: dict[str, Any] = {
        "case": case,
        "edit": edit,
        "controls": controls,
        "question": Question(question["ask"], at, question["answer"], question["explain"]),
        "show": list(dict.fromkeys(given["show"])),
        "terms": [find_entry(str(term)).name for term in given["terms"]],
    }
    return Lesson(name, **given | read)


def _control(table: object) -> Control:
    if not isinstance(table, dict):
        raise BadInput("Write each control as a [[controls]] table.")
    start = table.pop("start", None)
    given = _checked(table, "A control", {"name": str, "label": str, "values": list}, {})
    name, values = given["name"], list(dict.fromkeys(map(parse.as_text, given["values"])))
    if not 2 <= len(values) <= _MOST_VALUES:
        raise BadInput(f"The control {name} needs from 2 to {_MOST_VALUES} different values.")
    if name in FACTS:
        raise BadInput(f"The control {name} has the name of a fact. Choose another.")
    start = values[0] if start is None else parse.as_text(start)
    if start not in values:
        raise BadInput(f"The control {name} starts at {start}, which is not one of its values.")
    return Control(name, given["label"], values, start)


def _as_texts(table: dict[str, Any]) -> dict[str, str]:
    return {key: parse.as_text(value) for key, value in table.items()}


def _checked(table: dict[str, Any], what: str, needed: dict[str, type], defaults: dict[str, Any]) -> dict[str, Any]:
    kinds = needed | {key: type(value) for key, value in defaults.items()}
    for key, value in table.items():
        if key not in kinds:
            raise BadInput(f"{what} has no key {words.quoted(key)}. Its keys are {words.listed(kinds)}.")
        if not isinstance(value, kinds[key]):
            raise BadInput(f"{key} must be {_KINDS[kinds[key]]}.")
    if missing := [key for key in needed if key not in table]:
        raise BadInput(f"{what} needs {words.listed(missing)}.")
    return defaults | table
