"""The Output tab: the inputs, what the simulated kernel made of them, and how that compares with the definition."""

import streamlit as st

from pages.explore_tabs import runs, values
from pages.parts import frame
from pages.parts.chart import chart
from tilescope import Finding, Plan
from tilescope.base import limits
from tilescope.figures.tensors import run_pictures
from tilescope.values.inputs import to_npy
from tilescope.views import describe
from tilescope.views.grid import Grid


def show(plan: Plan, grid: Grid, finding: Finding | None) -> None:
    if reason := plan.kernel.past_limit(limits.SIMULATED_ELEMENTS):
        st.info(frame.plain(f"There is no output to show. {reason} The Step tab still simulates any one tile."))
        return
    inputs = values.choose(plan.case)
    with frame.working():
        run = runs.run_on(plan, inputs)
        pictures = run_pictures(run, grid, finding)
        matches, verdict = describe.output_verdict(run, runs.report_of(plan))
    with st.container(horizontal=True, vertical_alignment="center"):
        (st.success if matches else st.error)(frame.plain(verdict))
        about = "bfloat16 is saved as float32, with the same values." if plan.case.dtype == "bfloat16" else None
        st.download_button("Download y.npy", lambda: to_npy(run.output), "y.npy", help=about, on_click="ignore")
    across = 2 if len(pictures) == 4 else 3
    for index, (name, picture) in enumerate(pictures.items()):
        if index % across == 0:
            columns = st.columns(min(across, len(pictures)))
        with columns[index % across]:
            chart(picture, f"picture-{name}")
