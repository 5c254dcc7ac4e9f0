"""The Findings tab."""

from functools import partial

import streamlit as st

from pages.explore_tabs import answers, focus, suggestions
from pages.parts.frame import plain
from tilescope import Plan
from tilescope.base import words
from tilescope.base.translation import phrase, tr
from tilescope.checks import Finding, Report
from tilescope.model.premises import Cause, Premise
from tilescope.views import describe

_BADGES = {
    "error": ("red", "✖", phrase("error")),
    "doubt": ("violet", "?", phrase("doubt")),
    "warning": ("orange", "▲", phrase("warning")),
    "note": ("gray", "●", phrase("note")),
}


def show(plan: Plan, report: Report) -> None:
    if not describe.worst(report) and not report.of("warning"):
        verdict = tr(report.verdict)
        told = tr("{verdict}, and no waste worth a warning.", verdict=verdict[0].upper() + verdict[1:])
        (st.info if report.unchecked else st.success)(told)
    for reason in dict.fromkeys(report.unchecked.values()):
        names = words.listed(words.spoken(name) for name, why in report.unchecked.items() if why == reason)
        st.info(plain(tr("Not checked: {names}. {reason}", names=names, reason=tr(reason))))
        if reason.cause is Cause.NO_DEFINITION and plan.case.operator.loaded_by:
            answers.offer_own_tests(plan)
    asked: list[Premise] = []
    for index, finding in enumerate(report.findings):
        box = st.container(border=True)
        with box.container(horizontal=True, wrap=False, vertical_alignment="center"):
            st.markdown(_told(finding), width="stretch")
            if finding.tile is not None:
                choose = partial(focus.select_finding, plan, finding)
                st.button(tr("Show"), key=f"finding-{index}", on_click=choose, help=tr("Mark it on the maps above."))
                step = partial(choose, tab="Step")
                st.button(tr("Step"), key=f"step-{index}", on_click=step, help=tr("Go through its tile."))
        for premise in (premise for premise in finding.assumptions if premise.answers and premise not in asked):
            asked.append(premise)
            with box:
                answers.ask(plan, premise, index)
    suggestions.show(plan)


def _told(finding: Finding) -> str:
    colour, sign, severity = _BADGES[finding.severity]
    where = tr("First at {place}.", place=finding.where) if finding.where else ""
    return (
        f":{colour}-badge[{sign} {tr(severity)}] **{plain(describe.title(finding))}** :gray[{plain(finding.name)}]  \n"
        f"{plain(finding.message)}  \n"
        f":small[{plain(where)} **{tr('What to try:')}** {plain(describe.advice(finding))}]"
    )
