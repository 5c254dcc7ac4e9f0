"""What a student has done, and how they left each lesson. Their browser keeps it; the session holds a copy."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

import streamlit as st

from pages.parts import frame, scripts


@dataclass
class LessonState:
    done: bool = False
    controls: dict[str, str] = field(default_factory=dict)
    guess: str | None = None


@dataclass
class Progress:
    entries: dict[str, LessonState] = field(default_factory=dict)
    waiting: int = 1  # counts the runs until the browser has sent what it kept, so that each asks again
    resets: int = 0
    checks: int = 0  # of predictions
    overtaken: bool = False  # this run only shows what another tab has changed
    last_lesson: str | None = None

    def of(self, lesson: str) -> LessonState:
        return self.entries.setdefault(lesson, LessonState())

    def reset(self) -> None:
        self.entries.clear()
        self.resets += 1

    def take(self, stored: Mapping[str, Any]) -> None:
        """What the browser kept, which is the truth. An entry that is not of our making is passed over."""
        self.overtaken = not self.waiting
        if self.overtaken:
            self.entries.clear()
        self.waiting, self.last_lesson = 0, str(stored["lesson"])
        for lesson, kept in json.loads(stored["progress"]).items():
            match kept:
                case {"done": bool(done), "controls": dict(controls), "guess": str() | None as guess}:
                    texts, since = {name: str(value) for name, value in controls.items()}, self.of(lesson)
                    self.entries[lesson] = LessonState(
                        done or since.done, since.controls or texts, since.guess or guess
                    )

    def keep(self, lesson: str) -> None:
        entry = self.entries.get(lesson)
        data = {"lesson": lesson, "entry": entry and asdict(entry), "resets": self.resets, "checks": self.checks}
        data |= {"waiting": self.waiting, "overtaken": self.overtaken}
        with frame.unseen("progress"):
            scripts.mount("learn", "progress", data, stored=self.take)
        self.waiting += bool(self.waiting)
        self.overtaken = False


def progress() -> Progress:
    found: Progress = st.session_state.setdefault("lesson_progress", Progress())
    return found
