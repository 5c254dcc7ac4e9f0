"""Runs kept between reruns. They are found by their operator and link, hold nothing of a session, and are few."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager

import streamlit as st

import tilescope
from tilescope import Plan, Run
from tilescope.base import limits, memory_gate
from tilescope.checks import Report
from tilescope.values.inputs import Inputs

_MOST_REPORTS = 64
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


@contextmanager
def running(plan: Plan, inputs: Inputs) -> Iterator[Run]:
    """A run, once it is this tab's turn. Keep none of its tensors after the block.

    Uploaded values are the user's own, so a run on them is never shared.
    """
    link = tilescope.link(plan.case, plan.edit)
    subject = None if inputs.given else (plan.case.operator, link, inputs.kind, inputs.seed)
    with memory_gate.admitted(plan.elements_made(), subject) as cache:
        if inputs.given:
            yield Run(plan, inputs)
        elif plan.elements_made() <= limits.UNQUEUED_ELEMENTS:
            yield _small_run(id(plan.case.operator), link, inputs.kind, inputs.seed, plan)
        else:
            yield cache.setdefault("run", Run(plan, inputs))


@st.cache_resource(max_entries=8, ttl=300, show_spinner=False)
def _small_run(operator: int, link: str, kind: str, seed: int, _plan: Plan) -> Run:
    return tilescope.run(_plan, values=kind, seed=seed)
