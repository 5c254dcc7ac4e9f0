"""Runs kept between reruns. They are found by their operator and link, hold nothing of a session, and are few."""

from collections.abc import Hashable

import streamlit as st

import tilescope
from tilescope import Plan, Run
from tilescope.checks import Report
from tilescope.values.inputs import Inputs

_MOST_REPORTS = 16
_reports: dict[Hashable, Report] = {}


def known_report(plan: Plan) -> Report | None:
    """The report, if that takes no work."""
    return _reports.get((plan.case.operator, tilescope.link(plan.case, plan.edit)))


def report_of(plan: Plan) -> Report:
    report = known_report(plan) or tilescope.run(plan).report
    _reports[plan.case.operator, tilescope.link(plan.case, plan.edit)] = report
    for oldest in list(_reports)[:-_MOST_REPORTS]:
        _reports.pop(oldest, None)
    return report


@st.cache_resource(max_entries=2, ttl=300, show_spinner=False)
def _with_tensors(operator: int, link: str, kind: str, seed: int, _plan: Plan) -> Run:
    return tilescope.run(_plan, values=kind, seed=seed)


def run_on(plan: Plan, inputs: Inputs) -> Run:
    """Uploaded values are the user's own, so a run on them is never shared."""
    if inputs.given:
        return Run(plan, inputs)
    link = tilescope.link(plan.case, plan.edit)
    return _with_tensors(id(plan.case.operator), link, inputs.kind, inputs.seed, plan)
