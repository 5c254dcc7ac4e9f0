"""A lesson's question: the prediction, and its verdict."""

import streamlit as st

from pages.parts import binder
from pages.parts.lesson_progress import progress
from pages.parts.lesson_views import filled, plainly
from tilescope.base.errors import BadInput
from tilescope.base.translation import tr
from tilescope.lessons.facts import Setting
from tilescope.lessons.lesson import Lesson

CONTROLS, QUIZ = binder.Section("set."), binder.Section("quiz.")


def guess() -> str | None:
    return dict(QUIZ.params).get("guess")


def is_answered(lesson: Lesson) -> bool:
    try:
        lesson.mark(guess() or "")
    except BadInput:
        return False
    return True


def ask(lesson: Lesson, setting: Setting) -> None:
    QUIZ.warn_of_unknown(["guess"])
    choices, given = lesson.choices(), guess()
    key = f"guess.{lesson.name}.{given}"  # another prediction in the address makes another box, as after Back
    with st.form(f"question.{lesson.name}"):
        st.markdown(f"**{tr('Predict.')}** {filled(lesson.question.ask, lesson.facts(lesson.question.at))}")
        with st.container(horizontal=choices is None, vertical_alignment="bottom"):
            if choices is None:
                st.text_input(tr("Your prediction"), given or "", key=key, max_chars=40, autocomplete="off")
            else:
                index = choices.index(given) if given in choices else None
                labels = {choice: plainly(choice) for choice in choices}
                st.radio(tr("Your prediction"), choices, index, labels.get, key=key)
            st.form_submit_button(tr("Check and see"), type="primary", on_click=_reveal, args=(lesson, key))
        if given is not None:
            with st.container(key="lesson-verdict"):
                _verdict(lesson, given, setting)


def _verdict(lesson: Lesson, given: str, setting: Setting) -> None:
    try:
        right = lesson.mark(given)
    except BadInput as error:
        st.info(plainly(error))
        return
    question, facts = lesson.question, lesson.facts(lesson.question.at)
    answer = filled(f"{{{question.answer}}}", facts)
    verdict = tr("Right: {answer}.", answer=answer) if right else tr("Not quite: it is {answer}.", answer=answer)
    (st.success if right else st.warning)(f"**{verdict}** {filled(question.explain, facts)}")
    if setting != question.at:
        st.caption(tr("The pictures now show another setting. Check again to return to the question's."))


def _reveal(lesson: Lesson, key: str) -> None:
    """Keeps the guess, and if it can be marked, turns the controls to what the question asked about."""
    QUIZ.replace([("guess", st.session_state[key] or "")])
    progress().checks += 1
    if is_answered(lesson):
        CONTROLS.replace(lesson.question.at.items())
        progress().of(lesson.name).done |= not lesson.solved
