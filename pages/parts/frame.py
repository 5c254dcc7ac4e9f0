"""What every page needs: its style, safe text, charts, and a message in place of any traceback."""

import logging
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from tilescope.base import progress
from tilescope.base.errors import Rejected

_STYLE = """<style>
[data-testid="stMainBlockContainer"] {padding: 3.6rem 1.75rem 3rem}
[data-testid="stSidebarHeader"] {height: 2rem; margin-bottom: 0}
[data-testid="stSidebarUserContent"] {padding-bottom: 2rem}
[data-testid="stSidebarContent"] {padding: 0 0.5rem}
[data-testid="stSidebar"] [data-testid="stVerticalBlock"] {gap: 0.55rem}
/* A table's built-in download would let text that starts with = run as a formula; ours do not. */
button[aria-label="Download as CSV"] {display: none}
[data-testid="stLayoutWrapper"]:has(> [class*="st-key-unseen-"]) {display: none}
[data-testid="stMetricValue"] {font-size: 1.3rem}
</style>"""
# A page completes a partial address as it opens. If that were a step of its own, Back would only ever return to it.
_ONE_HISTORY_STEP_FOR_EACH_ACTION = """<script>
if (!window.tilescopeHistory) {
  const state = window.tilescopeHistory = {acted: false}, push = history.pushState.bind(history);
  for (const name of ["pointerup", "keydown", "input"]) addEventListener(name, () => { state.acted = true; }, true);
  addEventListener("popstate", () => { state.acted = false; });
  history.pushState = (...address) => {
    state.acted ? push(...address) : history.replaceState(...address);
    state.acted = false;
  };
}
</script>"""
_PROGRESS_SECONDS = 0.2
_PAINT_SECONDS = 0.35
_CHART = {"displaylogo": False, "modeBarButtons": [["toImage"]]}


def set_up() -> None:
    st.set_page_config(page_title="Tilescope", page_icon="🧩", layout="wide", initial_sidebar_state=310)
    st.html(_STYLE)
    unseen("history").html(_ONE_HISTORY_STEP_FOR_EACH_ACTION, unsafe_allow_javascript=True)


def unseen(name: str) -> DeltaGenerator:
    """A place for a script, which takes no room on the page."""
    return st.container(key=f"unseen-{name}")


def put(key: str, value: object) -> None:
    """Have a widget show a value. One that already does is left alone, which spares the browser redrawing it."""
    if key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value


def plain(text: object) -> str:
    """Text that Markdown shows as it is. Everything that a user typed or uploaded goes through here."""
    escaped = re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", str(text))
    return re.sub(r"(?<=\w)(\\[:@])(?=\\/|\w+\\\.)|(?<=www)(\\\.)", "\u2060\\g<0>", escaped)  # and no automatic links


def chart(figure: Any, key: str, **options: Any) -> Any:
    saved = {"toImageButtonOptions": {"scale": 3, "filename": f"tilescope-{key}"}}
    return st.plotly_chart(figure, key=key, config=_CHART | saved, **options)


@contextmanager
def working() -> Iterator[None]:
    """A progress bar for engine work that lasts. Each update also lets newer input stop the work."""
    place, due = st.empty(), time.monotonic() + _PROGRESS_SECONDS

    def show(task: str, done: float) -> None:
        nonlocal due
        if time.monotonic() > due:
            due = time.monotonic() + _PROGRESS_SECONDS
            place.progress(done, task)

    with progress.listening(show):
        yield
    place.empty()


@contextmanager
def letting_paint(subject: str) -> Iterator[None]:
    """For a new subject, lasts until the browser has had time to paint what was sent.

    It draws on one thread, and paints nothing until it has drawn every chart that has arrived.
    """
    due = time.monotonic() + _PAINT_SECONDS
    yield
    if st.session_state.get("painted") != subject:
        st.session_state["painted"] = subject
        time.sleep(max(0, due - time.monotonic()))


@contextmanager
def explained() -> Iterator[None]:
    """Shows a refusal as its message, and anything unforeseen as a short apology."""
    try:
        yield
    except Rejected as error:
        st.error(plain(error))
    except Exception as error:
        logging.getLogger("tilescope").exception("A page failed")
        st.error(
            f"Tilescope failed here ({plain(type(error).__name__)}). Your input is kept; the server's log has more."
        )
