"""The controls that answer a doubt. Where that needs code or a file, the command is shown."""

from collections.abc import Sequence

import streamlit as st

import tilescope
from pages.parts.case_controls import revise
from pages.parts.frame import plain
from tilescope import Plan
from tilescope.base.translation import phrase, tr
from tilescope.engine.own_tests.offers import command, script_commands
from tilescope.model.premises import Answer, Premise

_LABELS = {
    "inputs": phrase("Shape of {name}"),
    "outputs": phrase("Shape of {name}"),
    "values": phrase("Values of {name}"),
    "attrs": phrase("Value of {name}"),
    "initial": phrase("{name} starts as"),
}
_MOST_SCRIPTS = 3


def ask(plan: Plan, premise: Premise, number: int) -> None:
    link = tilescope.link(plan.case, plan.edit)
    if any(answer.part not in _LABELS for answer in premise.answers):
        st.caption(tr("So many values need a file. Give it on the command line:"))
        flags = [word for answer in premise.answers for word in answer.flag.split(" ", 1)]
        st.code(command(plan.case.operator, "run", link, *flags), "sh", wrap_lines=True)
        return
    keys = [f"answer-{number}-{hash((link, answer)):x}" for answer in premise.answers]
    with st.form(f"answers-{number}", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        for answer, key in zip(premise.answers, keys, strict=True):
            label = plain(tr(_LABELS[answer.part], name=answer.name))
            about = tr("A number, an input's name, or none if the kernel must fill it.")
            about = about if answer.part == "initial" else ""
            st.text_input(label, answer.value, key=key, width=200, autocomplete="off", help=about)
        st.form_submit_button(tr("Check with this"), on_click=_answer, args=(premise.answers, keys))


def _answer(answers: Sequence[Answer], keys: Sequence[str]) -> None:
    typed = [answer._replace(value=st.session_state.get(key, "")) for answer, key in zip(answers, keys, strict=True)]
    revise(lambda draft: draft.answering([answer for answer in typed if answer.value.strip()]))


def offer_own_tests(plan: Plan) -> None:
    """For an operator of the user's whose values nothing checks."""
    operator = plan.case.operator
    if scripts := script_commands(operator, "app"):
        st.caption(tr("A data script lies beside this operator. To check its case and values, start the app with it:"))
        st.code("\n".join(scripts[:_MOST_SCRIPTS]), "sh", wrap_lines=True)
    else:
        st.caption(tr("To check values, start the app with a function that gives the right ones:"))
        st.code(command(operator, "app", "--definition", "ref.py:golden"), "sh", wrap_lines=True)
