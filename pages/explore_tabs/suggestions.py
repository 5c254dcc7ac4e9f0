"""In the Findings tab: how near the plan is to its floor, and the changes that would save time."""

from collections.abc import Mapping, Sequence
from typing import Any

import streamlit as st

import tilescope
from pages.parts import binder, frame
from pages.parts.frame import plain
from pages.parts.results import remembered
from tilescope import Case, Plan
from tilescope.base import words
from tilescope.base.translation import phrase, tr
from tilescope.cost import CAVEAT, duration
from tilescope.formats import links
from tilescope.search.advice.suggesting import Suggestion, advise

_FLOOR = phrase("The floor is the least time for moving the case's bytes once, on the best number of cores.")


def show(plan: Plan) -> None:
    key = (plan.case.operator, tilescope.link(plan.case, plan.edit))
    with frame.working():
        found = remembered("advice", key, lambda: _advice(plan), keep=8)
    st.markdown(tr(found[0]), help=tr(words.sentences(_FLOOR, CAVEAT)))
    listing(plan.case, plan.edit, found[1])


def _advice(plan: Plan) -> tuple[str, list[Suggestion]]:
    """Without the estimate, which holds the plan's schedule."""
    advice = advise(plan)
    time = phrase("**Time:** {time}, {floor}.", time=str(advice.time), floor=advice.time.against_floor)
    return words.sentences(time, advice.time.reason, advice.summary), advice.suggestions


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
