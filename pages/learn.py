"""Learn: short lessons with live controls. What they say is in tilescope/lessons/, so this page names none."""

from contextlib import suppress

import streamlit as st

from pages.parts import binder, case_form, frame, lesson_views
from tilescope.base.errors import BadInput
from tilescope.lessons import course, glossary
from tilescope.lessons.facts import Facts
from tilescope.lessons.lesson import Lesson, Setting, fill

_GLOSSARY = "glossary"
_PAGE, _CONTROLS, _QUIZ = binder.Section(), binder.Section("set."), binder.Section("quiz.")


def show() -> None:
    lessons, problems = course()
    for problem in problems:
        st.warning(frame.plain(f"A lesson could not be read. {problem}"))
    names = [*lessons, _GLOSSARY]
    name = _PAGE.one_of("lesson", names)
    titles = {each: f"{number}\\. {frame.plain(lessons[each].title)}" for number, each in enumerate(lessons, 1)}
    with st.sidebar:
        binder.picker("lesson", "Lessons", titles | {_GLOSSARY: "Glossary"}, name, _go_to, st.radio)
    if name not in lessons:
        _glossary()
        return
    st.session_state.setdefault("lesson_progress", {})[name] = _CONTROLS.params, _QUIZ.params
    st.subheader(titles[name], anchor=False)
    _lesson(lessons[name], following=names[names.index(name) + 1])


def _go_to(name: str) -> None:
    """A lesson opens as the learner left it."""
    controls, quiz = st.session_state.get("lesson_progress", {}).get(name, ([], []))
    _PAGE.replace([("lesson", name)])
    _CONTROLS.replace(controls)
    _QUIZ.replace(quiz)


def _lesson(lesson: Lesson, following: str) -> None:
    reading, trying = st.columns([2, 3], gap="large")
    with reading:
        st.markdown(_said(lesson.text, lesson.facts(lesson.start)))
        _question(lesson)
        buttons = st.container(horizontal=True)
        buttons.button("Next", on_click=_go_to, args=(following,), icon=":material/arrow_forward:")
        for entry in map(glossary.find_entry, lesson.terms):
            st.caption(f"**{entry.name}** ({entry.chinese}): {frame.plain(entry.meaning)}")
    with trying:
        setting = _controls(lesson)
        facts = lesson.facts(setting)
        st.markdown(_said(lesson.readout, facts))
        if lesson.solved and facts.is_sound:
            st.success(f"**Solved.** {_said(lesson.solved, facts)}")
        for view in lesson.show:
            lesson_views.show(view, lesson, setting, facts)
    if buttons.button("Open in Explore"):
        case_form.open_in_explore(facts.case, facts.plan.edit)


def _controls(lesson: Lesson) -> Setting:
    setting = {}
    _CONTROLS.warn_of_unknown([control.name for control in lesson.controls])
    _QUIZ.warn_of_unknown(["guess"])
    with st.container(horizontal=True):
        for control in lesson.controls:
            labels = {value: frame.plain(value) for value in control.values}
            setting[control.name] = _CONTROLS.choice(
                control.name, frame.plain(control.label), labels, control.start, widget=st.segmented_control
            )
    return setting


def _question(lesson: Lesson) -> None:
    question, guess = lesson.question, dict(_QUIZ.params).get("guess")
    facts, choices, key = lesson.facts(question.at), lesson.choices(), f"guess.{lesson.name}"
    if guess is not None and (choices is None or guess in choices):
        st.session_state.setdefault(key, guess)
    with st.form(f"question.{lesson.name}"):
        st.markdown(f"**Predict.** {_said(question.ask, facts)}")
        with st.container(horizontal=choices is None, vertical_alignment="bottom"):
            if choices is None:
                st.text_input("Your prediction", key=key, max_chars=40, autocomplete="off")
            else:
                st.radio("Your prediction", choices, index=None, format_func=frame.plain, key=key)
            st.form_submit_button("Check and see", type="primary", on_click=_reveal, args=(lesson, key))
        if guess is None:
            return
        try:
            right = lesson.mark(guess)
        except BadInput as error:
            st.info(frame.plain(error))
            return
        answer = _said(f"{{{question.answer}}}", facts)
        verdict = f"**Right: {answer}.**" if right else f"**Not quite: it is {answer}.**"
        (st.success if right else st.warning)(f"{verdict} {_said(question.explain, facts)}")


def _reveal(lesson: Lesson, key: str) -> None:
    """Keeps the guess, and if it can be marked, turns the controls to what the question asked about."""
    guess = st.session_state[key] or ""
    _QUIZ.replace([("guess", guess)])
    with suppress(BadInput):
        lesson.mark(guess)
        _CONTROLS.replace(lesson.question.at.items())


def _said(text: str, facts: Facts) -> str:
    return fill(text, facts, frame.plain).strip()


def _glossary() -> None:
    st.subheader("Glossary", anchor=False)
    rows = [
        {
            "Term": f"**{entry.name}**",
            "Chinese": entry.chinese,
            "Also called": frame.plain(", ".join(entry.also)),
            "Meaning": frame.plain(entry.meaning),
        }
        for entry in glossary.entries()
    ]
    st.table(rows, hide_index=True)
