"""The Findings tab."""

from functools import partial

import streamlit as st

from pages.explore_tabs import focus, suggestions
from pages.parts.frame import plain
from tilescope import Plan
from tilescope.base import words
from tilescope.checks import Report

_BADGES = {
    "error": ":red-badge[✖ error]",
    "doubt": ":violet-badge[? doubt]",
    "warning": ":orange-badge[▲ warning]",
    "note": ":gray-badge[● note]",
}


def show(plan: Plan, report: Report) -> None:
    if not report.of("error") and not report.of("warning"):
        st.success(f"{report.verdict.capitalize()}, and no waste worth a warning.")
    for reason in dict.fromkeys(report.unchecked.values()):
        names = words.listed(name for name, why in report.unchecked.items() if why == reason)
        st.info(plain(f"Not checked: {names}. {reason}"))
    for index, finding in enumerate(report.findings):
        with st.container(border=True, horizontal=True, wrap=False, vertical_alignment="center"):
            where = f"First at {finding.where}. " if finding.where else ""
            st.markdown(
                f"{_BADGES[finding.severity]} **{plain(finding.name)}:** {plain(finding.message)}  \n"
                f":small[{plain(where)}**What to try:** {plain(finding.advice)}]",
                width="stretch",
            )
            if finding.tile is not None:
                choose = partial(focus.select_finding, plan, finding)
                st.button("Show", key=f"finding-{index}", on_click=choose, help="Mark it on the maps above.")
                st.button(
                    "Step", key=f"step-{index}", on_click=partial(choose, tab="Step"), help="Go through its tile."
                )
    suggestions.show(plan)
