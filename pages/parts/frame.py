"""What every page needs: its style, safe text, progress, and a message in place of any traceback."""

import logging
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from tilescope.base import progress
from tilescope.base.errors import Rejected
from tilescope.base.translation import Phrase, tr

_STATIC = Path(__file__).parents[1] / "static"
_PROGRESS_SECONDS = 0.2
# What Markdown would act on. Escaping more would put backslashes in the names that a screen reader speaks.
_MARKUP = re.compile(r"(?P<index>\[[\d,]+\](?![(\[:]))|[\\`*\[\]<>~$|#&]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)")
_LINE_START = re.compile(r"^(\s*\d*)([-+=.)])", re.MULTILINE)
_AUTOMATIC_LINK = re.compile(r"(?<=\w)(?=[:@](/|[\w-]+\.))|(?<=www)(?=\.)", re.IGNORECASE)


def set_up(script: str) -> None:
    st.set_page_config(page_title="Tilescope", page_icon=_STATIC / "icon.svg", layout="wide", initial_sidebar_state=310)
    st.logo(str(_STATIC / "logo.svg"), size="large")
    st.html(_STATIC / "page.css")
    always = "".join((_STATIC / name).read_text("utf-8") for name in ("history.js", "typed.js"))
    unseen("scripts").html(f"<script>{always}{script}</script>", unsafe_allow_javascript=True)


def unseen(name: str) -> DeltaGenerator:
    """A place for a script, which takes no room on the page."""
    return st.container(key=f"unseen-{name}")


def plain(text: object) -> str:
    """Text that Markdown shows as it is. Everything that a user typed or uploaded goes through here.

    A phrase is translated.
    """
    text = str(text)
    unlinked = _AUTOMATIC_LINK.sub("\u2060", tr(text) if isinstance(text, Phrase) else text)
    escaped = _MARKUP.sub(lambda found: found["index"] or f"\\{found[0]}", unlinked)
    return _LINE_START.sub(r"\1\\\2", escaped)


@contextmanager
def working() -> Iterator[None]:
    """A progress bar for engine work that lasts. Each update also lets newer input stop the work."""
    place, due = st.empty(), time.monotonic() + _PROGRESS_SECONDS

    def show(task: str, done: float) -> None:
        nonlocal due
        if time.monotonic() > due:
            due = time.monotonic() + _PROGRESS_SECONDS
            place.progress(done, plain(tr(task)))

    try:
        with progress.listening(show):
            yield
    except Exception:  # and not Streamlit's own stop, after which nothing may be drawn
        place.empty()
        raise
    place.empty()


def refuse(error: object, opening: str = "") -> None:
    """A refusal's first line is its message. Any more are a compiler's, and keep their layout."""
    message, _, more = tr(str(error)).partition("\n")
    st.error(f"{opening} {plain(message)}".strip())
    if more.strip():
        st.code(more, language=None)


@contextmanager
def explained() -> Iterator[None]:
    """Shows a refusal as its message, and anything unforeseen as a short apology."""
    try:
        yield
    except Rejected as error:
        refuse(error)
    except Exception as error:
        logging.getLogger("tilescope").exception("A page failed")
        apology = tr(
            "Tilescope failed here ({error}). Your input is kept; the server's log has more.",
            error=type(error).__name__,
        )
        st.error(plain(apology))
