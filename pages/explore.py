"""Explore: one case, from its plan to its output."""

from functools import partial

import streamlit as st

from pages.explore_tabs import findings, focus, maps, output, runs, step, tiling_data, timeline
from pages.explore_tabs.focus import Focus, view
from pages.parts import case_form, frame
from tilescope import Finding, Plan, Rejected
from tilescope.checks import Report
from tilescope.figures.report import report_html
from tilescope.lessons.glossary import term
from tilescope.views import describe

TABS = ("Output", "Why this plan", "Findings", "Tiling data", "Step", "Timeline")
_FIGURE_HELP = {
    "Cores used": ("core", "Those that store part of the output."),
    "Balance": ("balance", ""),
    "UB filled": ("UB", "This is the share of the budget that the average tile keeps busy."),
    "Median transfer": ("transfer", "Half of them are no larger than this."),
    "Transfers": ("tile", "Each of its loads and stores is a transfer."),
}


def show() -> None:
    with st.sidebar:
        form = case_form.show()
    view.warn_of_unknown(focus.NAMES)
    try:
        plan, error = form.plan, form.error
        if plan:
            _ = plan.schedule
    except Rejected as refusal:
        plan, error = None, refusal
    if plan:
        _explore(form, plan)
    else:
        _refused(form, error)


def _refused(form: case_form.Form, error: Rejected | None) -> None:
    st.error(
        f"**{'This plan cannot be shown' if form.unedited else 'There is no plan for this case'}.** "
        f"{frame.plain(error)}"
    )
    if form.unedited:
        tiling_data.show(form, form.unedited)
        _why(form.unedited)
    else:
        st.caption("Change the value in the sidebar, where the rest of your input is kept, or choose an example there.")
        if error and error.field is None and form.case is None:
            st.button(
                "Leave out what is not understood",
                on_click=case_form.revise,
                args=(lambda draft: draft.with_values({}),),
            )


def _explore(form: case_form.Form, plan: Plan) -> None:
    seen = focus.follow(plan)
    with st.container(gap="xsmall"):
        sentence = st.container(key="summary").empty()
        sentence.markdown(f"**{frame.plain(describe.summary(plan))}**; checking the output…")
        if plan.case.what_if:
            st.caption(frame.plain(plan.case.what_if))
        with st.container(horizontal=True, horizontal_alignment="distribute", vertical_alignment="bottom"):
            for name, value in describe.key_figures(plan).items():
                word, more = _FIGURE_HELP[name]
                st.metric(name, frame.plain(value), help=frame.plain(f"{term(word)} {more}"), width="content")
            verdict = st.empty()
            verdict.metric("Output", "checking…", width="content")
            download = partial(report_html, plan)
            about = "One HTML file that opens offline, for a ticket or a slide."
            st.download_button("Report", download, "tilescope-report.html", "text/html", help=about, on_click="ignore")
        for problem in seen.problems:
            st.warning(frame.plain(problem))
        finding = _chosen_finding(plan)
    with st.container(gap="xsmall"):
        maps.show(seen, finding)

    with frame.working():
        report = runs.report_of(plan)
    colour = "red" if report.of("error") else "gray" if report.unchecked else "green"
    tone = "orange" if report.of("warning") and not report.of("error") else colour
    sentence.markdown(
        f"**{frame.plain(describe.summary(plan))}**; :{tone}[**{frame.plain(describe.verdict(report))}**]."
    )
    about = "Whether the simulated kernel gives the operator's definition. The Findings tab has the details."
    verdict.metric("Output", f":{colour}[{describe.output_word(report)}]", help=about, width="content")
    tab, place = view.tabs("tab", TABS)
    with place, frame.explained():
        _tab(tab, form, seen, report, finding)


def _chosen_finding(plan: Plan) -> Finding | None:
    if not (name := view["finding"]):
        return None
    with frame.working():
        found = next((finding for finding in runs.report_of(plan).findings if finding.name == name), None)
    if found is None:
        st.caption(frame.plain(f"This plan has no finding {name[:60]!r} to mark."))
    return found


def _tab(name: str, form: case_form.Form, seen: Focus, report: Report, finding: Finding | None) -> None:
    plan = seen.plan
    if name == "Output":
        output.show(plan, seen.grid, finding)
    elif name == "Why this plan":
        _why(plan)
    elif name == "Findings":
        findings.show(plan, report)
    elif name == "Tiling data":
        tiling_data.show(form, form.unedited or plan)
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
