"""Runs kept between reruns. They are found by their link, hold nothing of a session, and are few."""

import streamlit as st

import tilescope
from tilescope import Plan, Run
from tilescope.checks import Report
from tilescope.values.inputs import Inputs


@st.cache_resource(max_entries=16, ttl=1800, show_spinner=False)
def _unstarted(link: str, _plan: Plan) -> Run:
    return tilescope.run(_plan)


@st.cache_resource(max_entries=2, ttl=300, show_spinner=False)
def _with_tensors(link: str, kind: str, seed: int, _plan: Plan) -> Run:
    return tilescope.run(_plan, values=kind, seed=seed)


def report_of(plan: Plan) -> Report:
    return _unstarted(tilescope.link(plan.case, plan.edit), plan).report


def run_on(plan: Plan, inputs: Inputs) -> Run:
    """Uploaded values are the user's own, so a run on them is never shared."""
    if inputs.given:
        return Run(plan, inputs)
    return _with_tensors(tilescope.link(plan.case, plan.edit), inputs.kind, inputs.seed, plan)
