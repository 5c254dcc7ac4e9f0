"""The pictures and tables that a lesson can ask for by name."""

from typing import Any

import streamlit as st

from pages.parts import frame
from pages.parts.chart import chart
from tilescope import figures
from tilescope.base import words
from tilescope.figures.lessons import across, every_element
from tilescope.figures.timeline import lanes
from tilescope.lessons.facts import Facts
from tilescope.lessons.lesson import Lesson, Setting


def show(view: str, lesson: Lesson, setting: Setting, facts: Facts) -> None:
    plan = facts.plan
    match view:
        case "per_core":
            marked = next((error for error in facts.report.of("error") if len(error.marks)), None)
            chart(every_element(plan, marked), view)
        case "per_tile":
            chart(figures.per_tile(plan, height=230), view)
        case "ub_bar":
            chart(figures.ub_bar(plan), view)
        case "timeline":
            chart(lanes(plan, height=300), view)
        case "across":
            first = lesson.controls[0]
            chart(across(lesson.across(setting), setting[first.name], first.label, lesson.question.answer), view)
        case "decisions":
            _table([{"The tiling asks": d.question, "Numbers": d.numbers, "Answer": d.answer} for d in plan.decisions])
        case "transfers":
            _table(facts.first_transfers())
        case "findings":
            for error in facts.report.of("error")[:3]:
                where = f" First at {error.where}." if error.where else ""
                st.error(f"**Error: {words.spoken(error.name)}.** {frame.plain(error.message + where)}")


def _table(rows: list[dict[str, Any]]) -> None:
    if rows:
        st.table([{name: frame.plain(value) for name, value in row.items()} for row in rows], hide_index=True)
