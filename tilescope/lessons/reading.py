"""From a lesson's file to a Lesson, with a message for each way in which the file can be wrong."""

import tomllib
from pathlib import Path
from typing import Any

from tilescope.base import parse, words
from tilescope.base.errors import BadInput
from tilescope.lessons.facts import FACTS, Setting
from tilescope.lessons.glossary import find_entry
from tilescope.lessons.languages import in_language
from tilescope.lessons.lesson import VIEWS, Across, Condition, Control, Goal, Lesson, Override, Question
from tilescope.lessons.texts import PLACEHOLDER

Table = dict[str, Any]
_MOST_CONTROLS, _MOST_VALUES = 3, 12
_KINDS: dict[type, str] = {str: "text in quotes", list: "a list", dict: "a table", bool: "true or false"}
_NEEDED: dict[str, type] = {"title": str, "text": str, "case": dict, "controls": list, "question": dict}
_OPTIONAL: Table = {
    **dict.fromkeys(("part", "readout", "code", "afterword", "solved"), ""),
    **{key: {} for key in ("edit", "goal", "across")},
    "show": ["per_core"],
    "terms": [],
    "variants": [],
}


def read_lesson(name: str, path: Path, language: str = "en") -> Lesson:
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise BadInput("Save the file as UTF-8.") from None
    except (tomllib.TOMLDecodeError, OSError) as error:
        raise BadInput(f"{error}.") from None
    given = _checked(in_language(table, language), "The lesson", _NEEDED, _OPTIONAL)
    controls = [_control(control) for control in given["controls"]]
    if not 1 <= len({control.name for control in controls}) == len(controls) <= _MOST_CONTROLS:
        raise BadInput(f"A lesson has from 1 to {_MOST_CONTROLS} [[controls]], with different names.")
    for view in given["show"]:
        if view not in VIEWS:
            raise BadInput(f"show has {words.quoted(view)}, which is not {words.listed(VIEWS, 'or')}.")
    if given["goal"] and not given["solved"]:
        raise BadInput("[goal] is for a puzzle, so the lesson needs solved too.")
    question = _question(given["question"], controls)
    read: Table = {
        "chart": _across(given.pop("across"), question),
        "case": _as_texts(given["case"]),
        "edit": _as_texts(given["edit"]),
        "controls": controls,
        "variants": [_variant(variant) for variant in given["variants"]],
        "question": question,
        "goal": _goal(given["goal"]) if given["goal"] else None,
        "show": list(dict.fromkeys(given["show"])),
        "terms": [find_entry(str(term)).name for term in given["terms"]],
    }
    lesson = Lesson(name, path.name, **given | read)
    _check_names(lesson)
    return lesson


def _check_names(lesson: Lesson) -> None:
    """Controls exist to change the case, and the case can depend on nothing else."""
    values, used = [*lesson.case.values(), *lesson.edit.values()], set()
    for variant in lesson.variants:
        if variant.case:
            values += variant.case.values()
            used |= {*variant.when, *variant.unless}
    used |= {*PLACEHOLDER.findall(" ".join(values))}
    if unmatched := sorted(used ^ {*lesson.start}):
        raise BadInput(f"{{{unmatched[0]}}} must be both a control's name and used in [case] or [edit].")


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


def _question(table: Table, controls: list[Control]) -> Question:
    given = _checked(table, "[question]", {"ask": str, "at": dict, "answer": str, "explain": str}, {})
    at: Setting = {control.name: control.start for control in controls} | _as_texts(given["at"])
    if len(at) > len(controls) or any(at[control.name] not in control.values for control in controls):
        raise BadInput("The question's `at` must give controls of this lesson values from their lists.")
    return Question(given["ask"], at, given["answer"], given["explain"])


def _variant(table: object) -> Override:
    if not isinstance(table, dict):
        raise BadInput("Write each variant as a [[variants]] table.")
    defaults = {"when": {}, "unless": {}, "note": "", "readout": "", "code": "", "case": {}}
    given = _checked(table, "A variant", {}, defaults)
    read: Table = {key: _condition(given[key]) for key in ("when", "unless")}
    read["case"] = _as_texts(given["case"])
    return Override(**given | read)


def _condition(table: Table) -> Condition:
    return {
        name: [*map(parse.as_text, wanted if isinstance(wanted, list) else [wanted])] for name, wanted in table.items()
    }


def _goal(table: Table) -> Goal:
    given = _checked(table, "[goal]", {"unmet": str}, {"most": "", "least": ""})
    if bool(given["most"]) == bool(given["least"]):
        raise BadInput("[goal] names one fact, as either most or least.")
    return Goal(given["most"] or given["least"], bool(given["most"]), given["unmet"])


def _across(table: Table, question: Question) -> Across:
    given = _checked(table, "[across]", {}, {"fact": question.answer, "title": "", "after_answer": False})
    return Across(given["fact"], given["title"] or given["fact"].replace("_", " ").capitalize(), given["after_answer"])


def _as_texts(table: Table) -> dict[str, str]:
    return {key: parse.as_text(value) for key, value in table.items()}


def _checked(table: Table, what: str, needed: dict[str, type], defaults: Table) -> Table:
    kinds = needed | {key: type(value) for key, value in defaults.items()}
    for key, value in table.items():
        if key not in kinds:
            raise BadInput(f"{what} has no key {words.quoted(key)}. Its keys are {words.listed(kinds)}.")
        if not isinstance(value, kinds[key]):
            raise BadInput(f"{key} must be {_KINDS[kinds[key]]}.")
    if missing := [key for key in needed if key not in table]:
        raise BadInput(f"{what} needs {words.listed(missing)}.")
    return defaults | table
