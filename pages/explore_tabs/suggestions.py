"""In the Findings tab: how near the plan is to its floor, and the changes that would save time."""

from collections.abc import Mapping, Sequence
from typing import Any

import streamlit as st

import tilescope
from pages.parts import binder, frame
from pages.parts.frame import plain
from pages.parts.results import remembered
from tilescope import Case, Plan
from tilescope.base import limits, words
from tilescope.base.translation import phrase, tr
from tilescope.cost import CAVEAT, duration
from tilescope.formats import links
from tilescope.search.advice.suggesting import Suggestion, advise

_FLOOR = phrase("The floor is the least time for moving the case's bytes once, on the best number of cores.")


def show(plan: Plan) -> None:
    key = (plan.case.operator, tilescope.link(plan.case, plan.edit))
    tunes = st.session_state.get("tuned") == key
    with frame.working():
        time, suggestions, is_worth_tuning = remembered("advice", (key, tunes), lambda: _advice(plan, tunes), keep=8)
    st.markdown(f"**{tr('Time:')}** {plain(time)}", help=tr(words.sentences(_FLOOR, CAVEAT)))
    if is_worth_tuning:
        st.button(
            tr("Try other constants"),
            on_click=lambda: st.session_state.update(tuned=key),
            help=tr("Builds your C++ with other cores, tiles, buffers and barriers, for about 20 s. No file changes."),
        )
    listing(plan.case, plan.edit, suggestions)


def _advice(plan: Plan, tunes: bool) -> tuple[str, list[Suggestion], bool]:
    """Without the estimate, which holds the plan's schedule."""
    advice = advise(plan, tuning_seconds=limits.TUNING_SECONDS * tunes)
    time = phrase("{time}, {floor}.", time=str(advice.time), floor=advice.time.against_floor)
    summary = "" if advice.is_worth_tuning else advice.summary
    return words.sentences(time, advice.time.reason, summary), advice.suggestions, advice.is_worth_tuning


def listing(case: Case, edit: Mapping[str, Any] | None, suggestions: Sequence[Suggestion]) -> None:
    for suggestion in suggestions:
        other = [(f"b.{name}", value) for name, value in links.to_params(suggestion.case)]
        params = links.to_params(case, edit) + other
        with st.container(border=True, horizontal=True, wrap=False, vertical_alignment="center"):
            saving = tr("{share} less time", share=words.percent(min(suggestion.saving, 0.99)))
            outcome = tr("about {time}; {verdict}.", time=duration(suggestion.microseconds), verdict=suggestion.verdict)
            st.markdown(
                f":green-badge[▼ {saving}] **{plain(suggestion.change)}:** {outcome}  \n"
                f":small[**{tr('What it takes:')}** {plain(suggestion.asks)}]",
                width="stretch",
            )
            identity = f"suggestion-{hash(tuple(params)):x}"
            st.button(
                tr("Compare"), key=identity, on_click=binder.go, args=("compare", params), help=tr("Beside this plan.")
            )
        if suggestion.diff:
            st.code(suggestion.diff, language="diff")
