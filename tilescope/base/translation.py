"""Messages in the reader's language, from the gettext catalogues in tilescope/locale/.

Pages and figures call `tr`. The engine speaks English, since its results are shared between readers and go into
records, but what it says through `phrase` can be translated later.
"""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any

from tilescope.base.context import setting

LANGUAGES = {"en": "English", "zh": "中文"}
CATALOGUES = Path(__file__).parents[1] / "locale"
_language = ContextVar("language", default="en")


class Phrase(str):
    """English text that remembers the message and the values from which it was made."""

    message: str
    values: Mapping[str, Any]

    def __str__(self) -> str:
        return self  # so that it survives as an exception's message


def phrase(message: str, /, **values: Any) -> str:
    """`message` with its {names} filled in. A value may be a phrase in turn."""
    if isinstance(message, Phrase) and not values:
        return message
    return worded(message.format(**values) if values else message, message, values)


def worded(english: str, message: str, values: Mapping[str, Any]) -> str:
    """A phrase whose English is not simply its message filled in, such as a singular."""
    made = Phrase(english)
    made.message, made.values = message, values
    return made


def tr(message: str, /, **values: Any) -> str:
    """A message or a phrase in the present language. What the catalogue lacks stays in English."""
    if _language.get() == "en":
        return message.format(**values) if values else message
    known = _catalogue(_language.get())
    if isinstance(message, Phrase) and not values:
        if message.message not in known:
            return message
        values, message = dict(message.values), message.message
    text = known.get(message, message)
    return text.format(**{name: _translated(value) for name, value in values.items()}) if values else text


def _translated(value: object) -> object:
    """Other text is a name, or a user's own, and stays as it is."""
    return tr(value) if isinstance(value, Phrase) else value


def language() -> str:
    return _language.get()


def speaking(chosen: str) -> AbstractContextManager[None]:
    return setting(_language, chosen)


@cache
def _catalogue(name: str) -> dict[str, str]:
    """Read from its source, so that there is no compiled copy to go stale."""
    from babel.messages.pofile import read_po

    with open(CATALOGUES / f"{name}.po", "rb") as file:
        return {str(entry.id): str(entry.string) for entry in read_po(file) if entry.id and entry.string}
