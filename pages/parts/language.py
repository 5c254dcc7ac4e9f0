"""One language for the whole app: the one last chosen in this browser, or else the browser's own."""

import streamlit as st

from pages.parts import binder
from tilescope.base.translation import LANGUAGES, language, tr

_COOKIE = "tilescope_language"
_KEPT_SECONDS = 400 * 86_400  # the most that browsers allow


def current() -> str:
    browsers = (st.context.locale or "").lower().partition("-")[0]
    wishes = (st.session_state.get("language"), st.context.cookies.get(_COOKIE), browsers, "en")
    return next(wish for wish in wishes if wish in LANGUAGES)


def choose(name: str) -> None:
    st.session_state["language"] = name


def follow_link() -> None:
    """A teacher's link to any page may choose the language, as `lang=zh` or `lang=zh-CN`."""
    page = binder.Section()
    if (asked := page["lang"].lower().partition("-")[0]) in LANGUAGES:
        choose(asked)
        page.replace((name, value) for name, value in page.params if name != "lang")
        st.rerun()


def script() -> str:
    """Tells the browser, which then picks fonts for the language and remembers a choice."""
    keep = f'document.cookie = "{_COOKIE}={current()}; max-age={_KEPT_SECONDS}; path=/; samesite=lax";'
    return f'document.documentElement.lang = "{current()}";' + keep * ("language" in st.session_state)


def switch() -> None:
    other = next(name for name in LANGUAGES if name != language())
    st.sidebar.button(LANGUAGES[other], key="language-switch", on_click=choose, args=(other,), type="tertiary")


def credit() -> None:
    if language() != "en":
        st.sidebar.caption(
            tr("The translation is model-written. Names, records and the checks' details stay in English.")
        )
