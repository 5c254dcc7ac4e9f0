"""Learn: short lessons with live controls. What they say is in tilescope/lessons/, so this page names none."""

from functools import partial

import streamlit as st

from pages.parts import binder, case_form, frame, lesson_quiz, lesson_views
from pages.parts.lesson_progress import progress
from pages.parts.lesson_quiz import CONTROLS, QUIZ
from pages.parts.lesson_views import VIEW, filled, plainly
from tilescope.base.errors import Rejected
from tilescope.base.translation import language, tr
from tilescope.lessons import GLOSSARY, Course, course, glossary
from tilescope.lessons.facts import Facts, Setting
from tilescope.lessons.lesson import Lesson

_PAGE = binder.Section()


def show() -> None:
    found = course(language=language())
    if not (_PAGE["lesson"] or CONTROLS.params or QUIZ.params or VIEW.params):
        _resume(found)
    for problem in found.problems:
        st.warning(f"{tr('A lesson could not be read.')} {frame.plain(problem)}")
    titles = {name: f"{n}\\. {frame.plain(lesson.title)}" for n, (name, lesson) in enumerate(found.lessons.items(), 1)}
    titles[GLOSSARY] = tr("Glossary")
    name, names = _PAGE.one_of("lesson", titles), [*titles]
    st.subheader(titles[name], anchor=False)
    if name == GLOSSARY:
        _glossary()
    else:
        try:
            _lesson(found.lessons[name], following=names[names.index(name) + 1])
        except Rejected as error:
            st.error(frame.plain(f"{found.lessons[name].file}: {error}"))
    st.caption(tr("The built-in lessons and the glossary are model-written, in both languages."))
    with st.sidebar:
        _contents(found, titles, name)
    progress().keep(name)


def _resume(found: Course) -> None:
    """Where the student left off, once their browser has told."""
    last, progress().last_lesson = progress().last_lesson, None
    if last in found.lessons and not progress().overtaken:
        _go_to(last)


def _contents(found: Course, titles: dict[str, str], shown: str) -> None:
    done = [name for name, entry in progress().entries.items() if entry.done and name in found.lessons]
    st.progress(
        len(done) / len(found.lessons),
        tr("{done} of {total} done, kept in this browser", done=len(done), total=len(found.lessons)),
    )
    parts = {part: [lesson.name for lesson in lessons] for part, lessons in found.parts().items()}
    for place, (part, names) in enumerate([*parts.items(), (tr("To look up"), [GLOSSARY])]):
        labels = {name: titles[name] + (" :green[✓]" if name in done else "") for name in names}
        binder.picker(f"part{place}", f"**{plainly(part)}**", labels, shown, _go_to, st.radio)
    st.button(tr("Reset progress"), on_click=_reset, icon=":material/restart_alt:")


def _go_to(name: str) -> None:
    """A lesson opens as the learner left it."""
    entry = progress().entries.get(name)
    _PAGE.change(lesson=name)
    VIEW.replace([])
    CONTROLS.replace(entry.controls.items() if entry else [])
    QUIZ.replace([("guess", entry.guess)] if entry and entry.guess else [])


def _reset() -> None:
    progress().reset()
    for section in (VIEW, CONTROLS, QUIZ):
        section.replace([])


def _lesson(lesson: Lesson, following: str) -> None:
    with st.container(key="lesson"):
        reading, trying, leaving = st.container(), st.container(), st.container()
    with trying:
        setting = _controls(lesson)
        facts = lesson.facts(setting)
    with reading:
        st.markdown(filled(lesson.text, lesson.facts(lesson.start)))
        lesson_quiz.ask(lesson, setting)
    with trying:
        _results(lesson, facts)
    with leaving, st.container(horizontal=True):
        st.button(tr("Next"), on_click=_go_to, args=(following,), icon=":material/arrow_forward:")
        case_form.explore_button(tr("Open in Explore"), facts.case, facts.plan.edit)
    for entry in (glossary.find_entry(name, language()) for name in lesson.terms):
        first, second = (entry.name, entry.chinese) if language() == "en" else (entry.chinese, entry.name)
        leaving.caption(f"**{first}** ({second}): {frame.plain(entry.meaning)}")
    left = progress().of(lesson.name)
    left.controls = {name: value for name, value in setting.items() if value != lesson.start[name]}
    left.guess = lesson_quiz.guess() or left.guess


def _controls(lesson: Lesson) -> Setting:
    CONTROLS.warn_of_unknown([control.name for control in lesson.controls])
    VIEW.warn_of_unknown(["step"])
    setting = {each.name: CONTROLS.one_of(each.name, each.values, each.start) for each in lesson.controls}
    with st.container(horizontal=True):
        for control in (each for each in lesson.controls if lesson.has_effect(each, setting)):
            binder.picker(
                f"set.{control.name}",
                frame.plain(control.label),
                {value: frame.plain(value) for value in control.values},
                setting[control.name],
                partial(_set, control.name),
                st.segmented_control,
                wrap=True,
            )
    return setting


def _set(control: str, value: str) -> None:
    CONTROLS.change(**{control: value})
    VIEW.replace([])


def _results(lesson: Lesson, facts: Facts) -> None:
    st.markdown(filled(lesson.readout_for(facts), facts))
    if lesson.is_solved(facts):
        st.success(f"**{tr('Solved.')}** {filled(lesson.solved, facts)}")
        progress().of(lesson.name).done |= not progress().overtaken
    elif lesson.goal and facts.is_sound:
        st.info(f"**{tr('Not yet.')}** {filled(lesson.goal.unmet, facts)}")
    for place, view in enumerate(lesson.show or [""]):
        lesson_views.show(view, lesson, facts, lesson_quiz.is_answered(lesson))
        if place == 0 and (code := lesson.code_for(facts)):
            st.caption(tr("The lines of Ascend C that do this, with this setting's numbers:"))
            st.code(code, "cpp")
    if lesson.afterword:
        st.markdown(filled(lesson.afterword, facts))


def _glossary() -> None:
    rows = [
        {
            tr("Term"): f"**{entry.name}**" + "".join(f", {frame.plain(other)}" for other in entry.also),
            tr("Chinese"): entry.chinese,
            tr("Meaning"): frame.plain(entry.meaning),
        }
        for entry in glossary.entries(language())
    ]
    st.table(rows, hide_index=True)
