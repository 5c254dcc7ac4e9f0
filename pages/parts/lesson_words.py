"""The Learn page's words in the language that the link asks for."""

from pages.parts import binder, frame
from tilescope.lessons.facts import Facts
from tilescope.lessons.languages import LANGUAGES, translated
from tilescope.lessons.texts import fill


def language() -> str:
    asked = binder.Section()["lang"].lower()
    return asked if asked in LANGUAGES else "en"


def say(text: object) -> str:
    return translated(str(text), language())


def plainly(text: object) -> str:
    return frame.plain(say(text))


def filled(text: str, facts: Facts) -> str:
    """A lesson's text, with its facts."""
    return fill(text, facts, plainly).strip()
