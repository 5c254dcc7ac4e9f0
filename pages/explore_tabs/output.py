"""The Output tab: the inputs, what the simulated kernel made of them, and how that compares with the definition."""

from functools import partial
from typing import Any

import streamlit as st

from pages.explore_tabs import runs, values
from pages.explore_tabs.focus import Focus, view
from pages.parts import frame
from pages.parts.chart import chart
from tilescope import Plan
from tilescope.base import limits, words
from tilescope.base.translation import tr
from tilescope.figures.tensors import run_pictures
from tilescope.values.inputs import Inputs, to_npy
from tilescope.views import describe


def show(seen: Focus) -> bool:
    """Returns whether the output differs from the definition on the values shown."""
    plan, case = seen.plan, seen.plan.case
    if reason := plan.kernel.past_limit(limits.SIMULATED_ELEMENTS):
        stepping = tr("The Step tab still simulates any one tile.") if plan.kernel.tracer else ""
        st.info(frame.plain(words.sentences(tr("There is no output to show."), tr(reason), stepping)))
        return False
    # The pictures come first, so that they reach the first screen.
    pictures, verdict, controls = st.container(horizontal=True, key="pictures"), st.container(), st.container()
    with controls:
        name = case.output_name
        if len(case.output_shapes) > 1:
            labels = {name: frame.plain(name) for name in case.output_shapes}
            name = view.choice("output", tr("Output shown"), labels, widget=st.radio, horizontal=True)
        inputs = values.choose(case)
    with verdict, frame.working():
        drawn, differs = _drawn(seen, inputs, name)
    with pictures:
        for tensor, picture in drawn.items():
            chart(picture, f"picture-{tensor}")
    return differs


def _drawn(seen: Focus, inputs: Inputs, name: str) -> tuple[dict[str, Any], bool]:
    """The pictures and whether any output differs, having shown the verdict. Nothing holds on to the run."""
    plan, case = seen.plan, seen.plan.case
    with runs.running(plan, inputs) as run:
        drawn = run_pictures(run, seen.grid_of(name), seen.finding)
        report = run.report if run.plan.data else runs.report_of(run.plan)
        matches, verdict = describe.output_verdict(run, report)
        differs = run.has_expected and any(where.any() for where in run.differences.values())
    with st.container(horizontal=True, vertical_alignment="center"):
        is_fault = run.has_expected and report.of("error")
        (st.success if matches else st.error if is_fault else st.warning if differs else st.info)(frame.plain(verdict))
        about = tr("bfloat16 is saved as float32, with the same values.") if case.dtype_of(name) == "bfloat16" else None
        label, content = frame.plain(tr("Download {file}", file=f"{name}.npy")), partial(_npy, plan, inputs, name)
        st.download_button(label, content, f"{name}.npy", help=about, on_click="ignore")
    return drawn, differs


def _npy(plan: Plan, inputs: Inputs, name: str) -> bytes:
    with runs.running(plan, inputs) as run:
        return to_npy(run.outputs[name])
