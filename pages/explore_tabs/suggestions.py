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
from tilescope.cost import CAVEAT, duration
from tilescope.formats import links
from tilescope.search.advice.suggesting import Suggestion, advise

_FLOOR = f"The floor is the least time for moving the case's bytes once, on the best number of cores. {CAVEAT}"


def show(plan: Plan) -> None:
    key = (plan.case.operator, tilescope.link(plan.case, plan.edit))
    with frame.working():
        found = remembered("advice", key, lambda: _advice(plan), keep=8)
    st.markdown(found[0], help=_FLOOR)
    listing(plan.case, plan.edit, found[1])


def _advice(plan: Plan) -> tuple[str, list[Suggestion]]:
    """Without the estimate, which holds the plan's schedule."""
    advice = advise(plan)
    return f"**Time:** {advice.time}, {advice.time.against_floor}. {advice.summary}", advice.suggestions


def listing(case: Case, edit: Mapping[str, Any] | None, suggestions: Sequence[Suggestion]) -> None:
    for suggestion in suggestions:
        other = [(f"b.{name}", value) for name, value in links.to_params(suggestion.case)]
        params = links.to_params(case, edit) + other
        with st.container(border=True, horizontal=True, wrap=False, vertical_alignment="center"):
            st.markdown(
                f":green-badge[▼ {words.percent(min(suggestion.saving, 0.99))} less time] "
                f"**{plain(suggestion.change)}:** about {duration(suggestion.microseconds)}; {suggestion.verdict}.  \n"
                f":small[**What it takes:** {plain(suggestion.asks)}]",
                width="stretch",
            )
            identity = f"suggestion-{hash(tuple(params)):x}"
            st.button("Compare", key=identity, on_click=binder.go, args=("compare", params), help="Beside this plan.")
