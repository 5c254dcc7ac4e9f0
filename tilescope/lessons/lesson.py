"""A lesson: a case with controls, and texts that quote the plan at each setting."""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias
from urllib.parse import quote

from tilescope.base import parse, words
from tilescope.base.errors import BadInput, Rejected
from tilescope.formats import links
from tilescope.host.planning import plan
from tilescope.lessons.facts import Facts

Setting: TypeAlias = Mapping[str, str]  # a value for each control
VIEWS = ("per_core", "per_tile", "ub_bar", "timeline", "across", "decisions", "transfers", "findings")
PLACEHOLDER = re.compile(r"\{([A-Za-z_]\w*)\}")


@dataclass(frozen=True)
class Control:
    name: str
    label: str
    values: Sequence[str]
    start: str


@dataclass(frozen=True)
class Question:
    """Asks for the fact named `answer` at the setting `at`."""

    ask: str
    at: Setting
    answer: str
    explain: str


@dataclass(frozen=True)
class Lesson:
    """`case` and `edit` are a link's parameters, which may name controls. Texts may name any fact."""

    name: str
    title: str
    text: str
    readout: str
    case: Mapping[str, str]
    edit: Mapping[str, str]
    controls: Sequence[Control]
    question: Question
    show: Sequence[str]
    terms: Sequence[str]
    solved: str  # only a puzzle has this, for when its plan has no errors

    @property
    def link(self) -> str:
        return f"/learn?lesson={quote(self.name)}"

    @property
    def start(self) -> Setting:
        return {control.name: control.start for control in self.controls}

    def settings(self) -> Iterator[Setting]:
        for values in itertools.product(*(control.values for control in self.controls)):
            yield dict(zip(self.start, values, strict=True))

    def facts(self, setting: Setting) -> Facts:
        params = [*self.case.items(), *(("edit", f"{name}:{value}") for name, value in self.edit.items())]
        return Facts(plan(*links.from_params((name, fill(value, setting)) for name, value in params)), setting)

    def across(self, setting: Setting) -> dict[str, float]:
        """The question's fact for each value of the first control, with the other as it is set."""
        first, answer = self.controls[0], self.question.answer
        return {value: parse.real(self.facts({**setting, first.name: value})[answer]) for value in first.values}

    def choices(self) -> list[str] | None:
        """Every answer that some setting gives, or None where the answer is a number to type."""
        if isinstance(self.facts(self.question.at)[self.question.answer], int):
            return None
        return sorted({str(self.facts(setting)[self.question.answer]) for setting in self.settings()})

    def mark(self, guess: str) -> bool:
        answer = self.facts(self.question.at)[self.question.answer]
        if not guess.strip():
            raise BadInput("Make a prediction first. A wrong one teaches as much as a right one.")
        if not isinstance(answer, int):
            return guess.strip().lower() == str(answer).lower()
        if self.question.answer.endswith(("bytes", "bytes_used")):
            return parse.byte_count(guess) == answer
        return (
            parse.integer(re.sub(r"(?<=\d)\s*(?:[a-z ]{4,}|个\w?)$", "", guess.strip().lower())) == answer
        )  # "4 cores" is 4

    def problem(self) -> str | None:
        """What would go wrong for a learner, found by trying every setting."""
        solvable = not self.solved
        for setting in self.settings():
            try:
                facts = self.facts(setting)
                for text in (self.text, self.readout, self.solved, self.question.ask, self.question.explain):
                    fill(text, facts)
                answer = facts[self.question.answer]
                if "across" in self.show and not isinstance(answer, int):
                    raise BadInput("The view across needs a question whose answer is a number.")
                solvable = solvable or facts.is_sound
            except Rejected as error:
                return f"With {words.listed(f'{name} = {value}' for name, value in setting.items())}: {error}"
        return None if solvable else "No setting of the controls solves the puzzle."


def fill(text: str, values: Facts | Setting, escape: Callable[[str], str] = str) -> str:
    """`text` with each {name} replaced by its value."""

    def value_of(found: re.Match[str]) -> str:
        value = values[found[1]]
        return escape(f"{value:,}" if type(value) is int else parse.as_text(value))

    return PLACEHOLDER.sub(value_of, text)
