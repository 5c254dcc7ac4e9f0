"""A lesson: a case with controls, and texts that quote the plan at each setting."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from urllib.parse import quote

from tilescope.base import parse, words
from tilescope.base.errors import BadInput, Rejected
from tilescope.formats import links
from tilescope.lessons.facts import Facts, Setting
from tilescope.lessons.marking import is_right
from tilescope.lessons.texts import PLACEHOLDER, Values, fill, in_natural_order

VIEWS = (
    *("per_core", "per_core_input", "per_tile", "ub_bar", "timeline", "finishing", "journey", "across"),
    *("mask", "decisions", "transfers", "findings", "strips", "roofline"),
)
Condition = Mapping[str, Sequence[str]]  # facts, each with the values that count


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
class Override:
    """What holds only at some settings: a note to add, or another case, readout or code than the lesson's."""

    when: Condition
    unless: Condition
    note: str
    readout: str
    code: str
    case: Mapping[str, str]

    def applies(self, values: Values) -> bool:
        def holds(condition: Condition) -> Iterator[bool]:
            return (parse.as_text(values[name]) in wanted for name, wanted in condition.items())

        return all(holds(self.when)) and not any(holds(self.unless))


@dataclass(frozen=True)
class Goal:
    """Of the settings without errors, only one with the most, or the least, of `fact` solves the puzzle."""

    fact: str
    most: bool
    unmet: str


@dataclass(frozen=True)
class Across:
    """The chart of one fact at each value of the first control."""

    fact: str
    title: str
    after_answer: bool  # until then, only the bar of the present setting is drawn


@dataclass(frozen=True)
class Lesson:
    """`case` and `edit` are a link's parameters, which may name controls. Texts may name any fact."""

    name: str
    file: str
    part: str
    title: str
    text: str
    readout: str
    code: str
    afterword: str
    case: Mapping[str, str]
    edit: Mapping[str, str]
    controls: Sequence[Control]
    variants: Sequence[Override]
    question: Question
    show: Sequence[str]
    chart: Across
    terms: Sequence[str]
    solved: str  # only a puzzle has this
    goal: Goal | None

    @property
    def link(self) -> str:
        return f"/learn?lesson={quote(self.name)}"

    @property
    def start(self) -> Setting:
        return {control.name: control.start for control in self.controls}

    def settings(self) -> Iterator[Setting]:
        for values in itertools.product(*(control.values for control in self.controls)):
            yield dict(zip(self.start, values, strict=True))

    def along_first(self, setting: Setting) -> dict[str, Setting]:
        """The setting with each value of the first control."""
        first = self.controls[0]
        return {value: {**setting, first.name: value} for value in first.values}

    def facts(self, setting: Setting) -> Facts:
        params = ((name, fill(value, setting)) for name, value in self._params(setting))
        return Facts(*links.from_params(params), setting, self)

    def has_effect(self, control: Control, setting: Setting) -> bool:
        """False where a variant's case does without this control."""
        chooses = any(control.name in {**each.when, **each.unless} for each in self.variants if each.case)
        return chooses or any(control.name in PLACEHOLDER.findall(value) for _, value in self._params(setting))

    def readout_for(self, facts: Facts) -> str:
        """The readout, and then each note that applies."""
        variants = [variant for variant in self.variants if variant.applies(facts)]
        readout = next((variant.readout for variant in variants if variant.readout), self.readout)
        return "\n\n".join(filter(None, [readout, *(variant.note for variant in variants)]))

    def code_for(self, facts: Facts) -> str:
        code = next((each.code for each in self.variants if each.code and each.applies(facts)), self.code)
        return fill(code, facts, grouped=False).strip()

    def across(self, setting: Setting) -> dict[str, float]:
        settings = self.along_first(setting)
        return {value: parse.real(self.facts(settings[value])[self.chart.fact]) for value in settings}

    def choices(self) -> list[str] | None:
        """Every answer that some setting gives, or None where the answer is a number to type."""
        if isinstance(self.facts(self.question.at)[self.question.answer], int):
            return None
        return in_natural_order({str(self.facts(setting)[self.question.answer]) for setting in self.settings()})

    def mark(self, guess: str) -> bool:
        name = self.question.answer
        return is_right(guess, self.facts(self.question.at)[name], in_bytes=name.endswith(("bytes", "bytes_used")))

    def is_solved(self, facts: Facts) -> bool:
        if not (self.solved and facts.is_sound):
            return False
        if self.goal is None:
            return True
        sound = [parse.real(other[self.goal.fact]) for other in map(self.facts, self.settings()) if other.is_sound]
        return parse.real(facts[self.goal.fact]) == (max(sound) if self.goal.most else min(sound))

    def problem(self) -> str | None:
        """What would go wrong for a learner, found by trying every setting."""
        for setting in (self.question.at, *self.settings()):
            if problem := self.problem_at(setting):
                return problem
        if self.solved and not any(self.facts(setting).is_sound for setting in self.settings()):
            return f"{self.file}: No setting of the controls solves the puzzle."
        return None

    def problem_at(self, setting: Setting) -> str | None:
        try:
            self._try(self.facts(setting))
        except Rejected as error:
            return f"{self.file}: With {words.listed(f'{name} = {value}' for name, value in setting.items())}: {error}"
        return None

    def _try(self, facts: Facts) -> None:
        texts = [self.text, self.readout_for(facts), self.afterword, self.solved]
        for text in (*texts, self.question.ask, self.question.explain, self.goal.unmet if self.goal else ""):
            fill(text, facts)
        self.code_for(facts)
        facts[self.question.answer]  # an unknown name raises
        if "across" in self.show and not isinstance(facts[self.chart.fact], int | float):
            raise BadInput(f"The view across needs a number, which {self.chart.fact} is not.")
        if {"strips", "roofline"} & {*self.show} and not facts.plan.schedule.multiplies:
            raise BadInput("The views strips and roofline need a matmul.")
        if self.goal:
            parse.real(facts[self.goal.fact])

    def _params(self, setting: Setting) -> list[tuple[str, str]]:
        case = next((each.case for each in self.variants if each.case and each.applies(setting)), self.case)
        return [*case.items(), *(("edit", f"{name}:{value}") for name, value in self.edit.items())]
