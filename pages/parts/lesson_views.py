"""The pictures and tables that a lesson can ask for by name."""

from collections.abc import Mapping, Sequence
from typing import Any

import streamlit as st

from pages.parts import binder
from pages.parts.chart import chart
from pages.parts.lesson_words import language, plainly, say
from tilescope import figures
from tilescope.base import parse, words
from tilescope.checks import Finding
from tilescope.figures.journey import journey, journey_steps
from tilescope.figures.lessons import across, every_element, reworded
from tilescope.lessons import transfers
from tilescope.lessons.facts import Facts
from tilescope.lessons.lesson import Lesson

VIEW = binder.Section("view.")


def show(view: str, lesson: Lesson, facts: Facts, answered: bool) -> None:
    plan = facts.plan
    match view:
        case "per_core":
            _chart(every_element(plan, facts.marked_error), view)
        case "per_core_input":
            _chart(every_element(plan, facts.marked_error, next(iter(facts.case.inputs), None)), view)
        case "per_tile":
            _chart(figures.per_tile(plan, height=230), view)
        case "ub_bar":
            _chart(figures.ub_bar(plan), view)
        case "timeline":
            _chart(figures.lanes(plan, height=300), view)
        case "finishing":
            _chart(figures.finishing_times(plan, height=240), view)
        case "journey":
            _journey(facts)
        case "across":
            _across(lesson, facts, answered)
        case "decisions":
            _table([{"The tiling asks": d.question, "Numbers": d.numbers, "Answer": d.answer} for d in plan.decisions])
        case "transfers":
            caption, rows = transfers.listing(plan)
            st.markdown(f"**{plainly(caption)}**")
            _table(rows)
        case "findings":
            _findings(facts)


def _chart(figure: Any, key: str) -> None:
    chart(figure if language() == "en" else reworded(figure, say), key)


def _table(rows: Sequence[Mapping[str, object]]) -> None:
    if rows:
        st.table([{say(name): plainly(value) for name, value in row.items()} for row in rows], hide_index=True)


def _journey(facts: Facts) -> None:
    steps = journey_steps(facts.plan)
    step = VIEW.read("step", parse.integer, 0) % steps
    _chart(journey(facts.plan, step), "journey")
    with st.container(horizontal=True, vertical_alignment="center"):
        for label, icon, by in (("Back", "skip_previous", -1), ("Step", "skip_next", 1)):
            change = {"step": (step + by) % steps}
            st.button(say(label), f"journey{by}", on_click=VIEW.change, kwargs=change, icon=f":material/{icon}:")
        st.caption(say(f"Step {step + 1} of {steps}"), width="content")


def _across(lesson: Lesson, facts: Facts, answered: bool) -> None:
    control = lesson.controls[0]
    chosen, is_open = facts.setting[control.name], answered or not lesson.chart.after_answer
    bars = {value: bar if is_open or value == chosen else None for value, bar in lesson.across(facts.setting).items()}
    chart(across(bars, chosen, control.label, lesson.chart.title), "across")
    if not is_open:
        st.caption(say("The other bars appear once you have made a prediction."))


def _findings(facts: Facts) -> None:
    errors = facts.report.of("error")
    first_of_each_kind: dict[str, Finding] = {}
    for error in errors:
        first_of_each_kind.setdefault(error.name, error)
    for error in first_of_each_kind.values():
        # The engine's sentences are English, so another language gets the amount in their place.
        message = error.message if language() == "en" else f"Amount: {error.amount:,} {error.unit}."
        where = f"First at {error.where}." if error.where else ""
        st.error(f"**{plainly(f'Error: {words.spoken(error.name)}.')}** {plainly(message)} {plainly(where)}")
    if len(errors) > len(first_of_each_kind):
        st.caption(say(f"Explore lists all {len(errors)} errors."))
