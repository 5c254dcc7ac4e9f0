"""Explore: one case, from its plan to its output."""

from contextlib import suppress

import streamlit as st

from pages.explore_tabs import findings, focus, headline, maps, output, runs, source, step, tiling_data, timeline
from pages.explore_tabs.focus import Focus, view
from pages.parts import binder, case_form, first_run, frame, pair
from pages.parts.case_controls import revise
from tilescope import Plan, Rejected
from tilescope.base import words
from tilescope.base.errors import BadInput, OperatorError
from tilescope.base.translation import phrase, tr
from tilescope.checks import Report
from tilescope.lessons.glossary import term
from tilescope.views import describe

TABS = (
    phrase("Output"),
    phrase("Why this plan"),
    phrase("Findings"),
    phrase("Tiling data"),
    phrase("Source"),
    phrase("Step"),
    phrase("Timeline"),
)


def show() -> None:
    pair.follow(resumed := binder.resumed())
    with st.sidebar:
        form = case_form.show(live=True, resumed=resumed)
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
    with top:
        if plan:
            _explore(form, plan)
        else:
            _refused(form, error)


def _refused(form: case_form.Form, error: Rejected | None) -> None:
    opening = tr("This plan cannot be shown.") if form.unedited else tr("There is no plan for this case.")
    headline.refuse(error, opening)
    if form.unedited:
        tiling_data.show(form, form.unedited)
        _why(form.unedited)
    elif not isinstance(error, OperatorError):
        st.caption(
            tr("Change the value in the sidebar, where the rest of your input is kept, or choose an example there.")
        )
        if type(error) is BadInput and error.field is None and form.case is None:
            st.button(
                tr("Leave out what is not understood"),
                on_click=revise,
                args=(lambda draft: draft.with_values({}),),
            )


def _explore(form: case_form.Form, plan: Plan) -> None:
    if view["finding"]:
        with suppress(Rejected), frame.working():  # which is told below
            runs.report_of(plan)
    known = runs.known_report(plan)  # first, since another tab may finish the checks at any moment
    seen = focus.follow(plan)
    heading = headline.Headline(seen, known)
    if cube := describe.cube_cores(plan):  # which only the kernel's run can tell
        st.sidebar.caption(frame.plain(cube), help=frame.plain(term("Cube")))
    beside = maps.show(seen)
    with st.container(key="details", gap=None):
        try:
            with frame.working():
                report = runs.report_of(plan)
        except Rejected as error:
            heading.fail(error)
            report = None
        if report and not known:
            heading.conclude(report)
            if describe.worst(report) and not seen.finding:
                st.rerun()  # the maps went ahead of the checks, and now have a fault to mark
        if beside:
            with beside:
                source.show_listing(seen, report.findings if report else [], maps.STACKED_HEIGHT)
        if report:
            tab, place = view.tabs("tab", TABS)
            with place, frame.explained():
                _tab(tab, form, seen, report, heading)


def _tab(name: str, form: case_form.Form, seen: Focus, report: Report, heading: headline.Headline) -> None:
    plan = seen.plan
    if name == "Output":
        if output.show(seen):
            heading.conclude(report, values_differ=True)
    elif name == "Why this plan":
        _why(plan)
    elif name == "Findings":
        findings.show(plan, report)
    elif name == "Tiling data":
        tiling_data.show(form, form.unedited or plan)
    elif name == "Source":
        source.show(seen, report)
    elif not plan.stats.tiles:
        st.info(tr("This kernel has no tiles."))
    elif name == "Step":
        step.show(seen)
    else:
        timeline.show(seen)


def _why(plan: Plan) -> None:
    rows = [
        {
            tr("The tiling asks"): frame.plain(tr(question)),
            tr("Answer"): f"**{frame.plain(tr(answer))}**",
            tr("With these numbers"): frame.plain(tr(numbers)),
        }
        for question, numbers, answer in plan.decisions
    ]
    if rows:
        st.table(rows, border="horizontal", hide_index=True)
    edited = tr("Your edits were made after these decisions.") if plan.edit else ""
    outcome = tr("So the tiling key is {key}: {mode}.", key=plan.tiling_key, mode=tr(plan.mode))
    st.markdown(
        frame.plain(words.sentences(outcome, edited)),
        help=frame.plain(term("tiling key")),
    )
