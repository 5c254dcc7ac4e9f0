"""The pictures and tables that a lesson can ask for by name."""

from collections.abc import Mapping, Sequence

import streamlit as st

from pages.parts import binder
from pages.parts.chart import chart
from pages.parts.frame import plain
from tilescope import figures
from tilescope.base import parse, words
from tilescope.base.translation import language, tr
from tilescope.checks import Finding
from tilescope.figures.journey import journey, journey_steps
from tilescope.figures.lane_maps import lane_map
from tilescope.figures.lessons import across, every_element
from tilescope.lessons import transfers
from tilescope.lessons.facts import Facts
from tilescope.lessons.lesson import Lesson
from tilescope.lessons.texts import fill
from tilescope.views.lanes import masked_tail

VIEW = binder.Section("view.")


def show(view: str, lesson: Lesson, facts: Facts, answered: bool) -> None:
    plan = facts.plan
    match view:
        case "per_core":
            chart(every_element(plan, facts.marked_error), view)
        case "per_core_input":
            chart(every_element(plan, facts.marked_error, next(iter(facts.case.inputs), None)), view)
        case "per_tile":
            chart(figures.per_tile(plan, height=230), view)
        case "ub_bar":
            chart(figures.ub_bar(plan), view)
        case "strips":
            chart(figures.strips(plan, height=340), view)
        case "roofline":
            chart(figures.roofline(plan, height=300), view)
        case "timeline":
            chart(figures.lanes(plan, height=300), view)
        case "finishing":
            chart(figures.finishing_times(plan, height=240), view)
        case "mask":
            tail = masked_tail(tr("the tile"), facts["last_core_last_tile"], facts.case.itemsize)
            chart(lane_map(tail), view)
        case "journey":
            _journey(facts)
        case "across":
            _across(lesson, facts, answered)
        case "decisions":
            _table(
                [
                    {tr("The tiling asks"): d.question, tr("Numbers"): d.numbers, tr("Answer"): d.answer}
                    for d in plan.decisions
                ]
            )
        case "transfers":
            caption, rows = transfers.listing(plan)
            st.markdown(f"**{plainly(caption)}**")
            _table(rows)
        case "findings":
            _findings(facts)


def filled(text: str, facts: Facts) -> str:
    """A lesson's text, with its facts."""
    return fill(text, facts, plainly).strip()


def plainly(text: object) -> str:
    """For the engine's fixed words, such as a mode's name."""
    return plain(tr(str(text)))


def _table(rows: Sequence[Mapping[str, object]]) -> None:
    if rows:
        st.table([{tr(name): plainly(value) for name, value in row.items()} for row in rows], hide_index=True)


def _journey(facts: Facts) -> None:
    steps = journey_steps(facts.plan)
    step = VIEW.read("step", parse.integer, 0) % steps
    chart(journey(facts.plan, step), "journey")
    with st.container(horizontal=True, vertical_alignment="center"):
        for label, icon, by in ((tr("Back"), "skip_previous", -1), (tr("Step"), "skip_next", 1)):
            change = {"step": (step + by) % steps}
            st.button(label, f"journey{by}", on_click=VIEW.change, kwargs=change, icon=f":material/{icon}:")
        st.caption(tr("Step {step} of {steps}", step=step + 1, steps=steps), width="content")


def _across(lesson: Lesson, facts: Facts, answered: bool) -> None:
    control = lesson.controls[0]
    chosen, is_open = facts.setting[control.name], answered or not lesson.chart.after_answer
    bars = {value: bar if is_open or value == chosen else None for value, bar in lesson.across(facts.setting).items()}
    chart(across(bars, chosen, control.label, lesson.chart.title), "across")
    if not is_open:
        st.caption(tr("The other bars appear once you have made a prediction."))


def _findings(facts: Facts) -> None:
    errors = facts.report.of("error")
    first_of_each_kind: dict[str, Finding] = {}
    for error in errors:
        first_of_each_kind.setdefault(error.name, error)
    for error in first_of_each_kind.values():
        # The engine's sentences are English, so another language gets the title in their place.
        message = error.message if language() == "en" else tr("{title}.", title=tr(error.kind.title))
        where = tr("First at {place}.", place=error.where) if error.where else ""
        st.error(f"**{tr('Error: {name}.', name=words.spoken(error.name))}** {plain(message)} {plain(where)}")
    if len(errors) > len(first_of_each_kind):
        st.caption(tr("Explore lists all {number} errors.", number=len(errors)))
