"""Explore: one case, from its plan to its output."""

import streamlit as st

from pages.explore_tabs import findings, focus, headline, maps, output, runs, source, step, tiling_data, timeline
from pages.explore_tabs.focus import Focus, view
from pages.parts import case_form, first_run, frame
from pages.parts.case_controls import revise
from tilescope import Plan, Rejected
from tilescope.base.errors import BadInput, OperatorError
from tilescope.checks import Report
from tilescope.lessons.glossary import term

TABS = ("Output", "Why this plan", "Findings", "Tiling data", "Source", "Step", "Timeline")


def show() -> None:
    with st.sidebar:
        form = case_form.show(live=True)
        first_run.wait_for_inputs()
    view.warn_of_unknown(focus.NAMES)
    top = st.container(gap="xsmall")
    with top:
        headline.invite()
    try:
        plan, error = form.plan, form.error
        if plan:
            with top, frame.working():
                _ = plan.schedule
    except Rejected as refusal:
        plan, error = None, refusal
    if plan:
        with top:
            _explore(form, plan)
    else:
        _refused(form, error)


def _refused(form: case_form.Form, error: Rejected | None) -> None:
    frame.refuse(error, "**This plan cannot be shown.**" if form.unedited else "**There is no plan for this case.**")
    if isinstance(error, OperatorError):
        st.caption("Your case is kept. Mend the operator and save its file, and this page comes back.")
    if form.unedited:
        tiling_data.show(form, form.unedited)
        _why(form.unedited)
    elif not isinstance(error, OperatorError):
        st.caption("Change the value in the sidebar, where the rest of your input is kept, or choose an example there.")
        if type(error) is BadInput and error.field is None and form.case is None:
            st.button(
                "Leave out what is not understood",
                on_click=revise,
                args=(lambda draft: draft.with_values({}),),
            )


def _explore(form: case_form.Form, plan: Plan) -> None:
    if view["finding"]:
        with frame.working():
            runs.report_of(plan)
    seen, known = focus.follow(plan), runs.known_report(plan)
    heading = headline.Headline(seen, known)
    maps.show(seen)
    with st.container(key="details", gap=None):
        with frame.working():
            report = runs.report_of(plan)
        if not known:
            heading.conclude(report)
            if report.of("error") and not seen.finding:
                st.rerun()  # the maps went ahead of the checks, and now have a fault to mark
        tab, place = view.tabs("tab", TABS)
        with place, frame.explained():
            _tab(tab, form, seen, report)


def _tab(name: str, form: case_form.Form, seen: Focus, report: Report) -> None:
    plan = seen.plan
    if name == "Output":
        output.show(seen)
    elif name == "Why this plan":
        _why(plan)
    elif name == "Findings":
        findings.show(plan, report)
    elif name == "Tiling data":
        tiling_data.show(form, form.unedited or plan)
    elif name == "Source":
        source.show(seen, report)
    elif not plan.stats.tiles:
        st.info("This kernel has no tiles.")
    elif name == "Step":
        step.show(seen)
    else:
        timeline.show(seen)


def _why(plan: Plan) -> None:
    rows = [
        {
            "The tiling asks": frame.plain(question),
            "Answer": f"**{frame.plain(answer)}**",
            "With these numbers": frame.plain(numbers),
        }
        for question, numbers, answer in plan.decisions
    ]
    if rows:
        st.table(rows, border="horizontal", hide_index=True)
    edited = " Your edits were made after these decisions." if plan.edit else ""
    st.markdown(
        frame.plain(f"So the tiling key is {plan.tiling_key}: {plan.mode}.{edited}"),
        help=frame.plain(term("tiling key")),
    )
