"""Hunt: a seeded search of an operator's shapes for faults and waste."""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

import tilescope
from pages.parts import binder, case_form, downloads, first_run, frame
from pages.parts.case_controls import operator_labels
from pages.parts.frame import plain
from pages.parts.results import remembered
from tilescope import Case, Finding, Rejected
from tilescope.base import words
from tilescope.base.chips import CHIPS
from tilescope.base.translation import phrase, tr
from tilescope.formats import links
from tilescope.formats.drafts import split_items
from tilescope.host.edits import split_assignments
from tilescope.model.registry import find_operator
from tilescope.search.hunt import hunting
from tilescope.search.hunt.hunting import Find, Hunt
from tilescope.search.hunt.tried import Tried
from tilescope.views import describe

_FIRST_TRIES = "300"
_FIELDS = {
    "cores": (phrase("Cores"), "", phrase("Vector cores."), phrase("the chip's")),
    "ub_bytes": (phrase("UB budget"), "", phrase("Bytes, or KiB."), phrase("the chip's")),
    "max_elements": (phrase("Most elements"), "", phrase("In any one tensor, such as 2^20."), phrase("as usual")),
    "max_axis": (phrase("Longest axis"), "", phrase("No axis is made longer than this."), phrase("any")),
    "tries": (phrase("Tries"), _FIRST_TRIES, phrase("How many cases to check."), _FIRST_TRIES),
    "seconds": (
        phrase("Seconds"),
        str(hunting.SECONDS),
        phrase("The hunt stops after this long."),
        str(hunting.SECONDS),
    ),
    "seed": (phrase("Seed"), "0", phrase("The same seed tries the same cases."), "0"),
}
# Streamlit's own Stop would drop what has been found.
_ONE_STOP = '<style>[data-testid="stStatusWidget"] {display: none}</style>'
_COLOURS = {phrase("fault"): "red", phrase("doubt"): "violet", phrase("warning"): "orange", phrase("waste"): "orange"}
_settings = binder.Section("hunt.")


def show() -> None:
    _settings.warn_of_unknown(["op", "dtype", "attrs", "vary", "soc", "start", *_FIELDS])
    st.html(_ONE_STOP)
    _follow_other_pages()
    with st.sidebar:
        options = _controls()
        first_run.wait_for_inputs()
    st.subheader(tr("Hunt in {operator}", operator=plain(tilescope.operators()[options["op"]].label)), anchor=False)
    # Emptied first, so that the last hunt's cards do not stand under this one's name while it runs.
    status, results = st.empty(), st.empty()
    found, stopped = _hunt(options, status)
    with results.container():
        _results(found, stopped)


@dataclass
class _Search:
    found: Hunt | None = None
    finished: bool = False
    stopped: bool = False


def _hunt(options: dict[str, Any], status: DeltaGenerator) -> tuple[Hunt | None, bool]:
    """What was found, and whether the user stopped it. Any click ends the run, so finds are kept as they come."""
    search = remembered("hunt", (tilescope.operators()[options["op"]], repr(options)), _Search)
    if not search.finished and not search.stopped:
        with status.container(horizontal=True, vertical_alignment="center"):
            st.button(tr("Stop"), key="hunt-stop", on_click=setattr, args=(search, "stopped", True))
            with frame.working():
                search.found = tilescope.hunt(**options, so_far=partial(setattr, search, "found"))
        search.finished = True
    if search.finished:
        status.empty()
    else:
        with status.container(horizontal=True, vertical_alignment="center"):
            st.button(tr("Start again"), on_click=setattr, args=(search, "stopped", False))
            st.markdown(tr("**Stopped.** This is what it had found by then."))
    return search.found, not search.finished


def _results(found: Hunt | None, stopped: bool) -> None:
    if found is None:
        st.info(tr("No case had been tried yet."))
        return
    st.markdown(plain(found.summary))
    st.caption(plain(found.platform))
    _tried(found.tried)
    if found.finds:
        with st.container(horizontal=True):
            downloads.table(tr("Finds as CSV"), "hunt", found.rows)
            downloads.cases(tr("Cases as JSON Lines"), "hunt", lambda: [find.to_dict() for find in found.finds])
    if not found.faults:
        say = st.info if stopped or found.doubts or found.caveats else st.success
        none = tr("No sure fault in the cases tried.") if found.doubts else tr("No fault in the cases tried.")
        say(tr(words.sentences(none, tr("That is not a proof: more tries, or another seed, may find one."))))
    for number, find in enumerate(found.finds):
        _card(find, found.tries, number)
    with st.expander(tr("The {modes} that the hunt reached", modes=words.count(len(found.modes), "mode"))):
        st.markdown("\n".join(f"- {plain(tr(mode))}: {tr(words.count(n, 'case'))}" for mode, n in found.modes.items()))


def _tried(tried: Tried) -> None:
    head = f"| {tr('What was tried')} | {tr('With the number of cases')} |\n|---|---|\n"
    st.markdown(head + "\n".join(f"| {plain(heading)} | {plain(what)} |" for heading, what in tried.rows()))


def _follow_other_pages() -> None:
    """Take up the operator that the other pages show, if that has changed and no link says otherwise."""
    shown = case_form.carried_operator()
    if binder.resumed() and shown not in (None, _settings["op"], st.session_state.get("hunt_followed")):
        _settings.change(op=shown, attrs=None, vary=None, dtype=None, start=None)
    st.session_state["hunt_followed"] = shown
    if not _settings["op"]:
        _settings.change(op=shown or next(iter(tilescope.operators())))
    with suppress(Rejected), frame.working():  # a save may have renamed it
        _settings.change(op=find_operator(_settings["op"]).name)


def _controls() -> dict[str, Any]:
    """The arguments for the hunt."""
    chosen = _settings.choice("op", tr("Operator"), operator_labels(), clears=["attrs", "vary", "dtype", "start"])
    with frame.working():
        operator = tilescope.operators()[chosen]
    dtypes = {"": tr("all that it takes")} | {name: name for name in operator.dtypes}
    options: dict[str, Any] = {"op": operator.name, "dtype": _settings.choice("dtype", "dtype", dtypes)}
    if operator.attrs or _settings["attrs"]:
        about = plain(
            tr("As name=value; name=value. It has {names}.", names=words.listed(attr.name for attr in operator.attrs))
        )
        _settings.text("attrs", tr("Fixed attributes"), help=about, placeholder=tr("none"))
    if operator.constants.settable or _settings["vary"]:
        names = words.listed(constant.name for constant in operator.constants.settable)
        about = plain(tr("They are varied in the place of shapes. It has {names}.", names=names))
        blank = tr("those that are sizes") if operator.is_program else tr("none")
        typed = _settings.text("vary", tr("Constants to vary"), help=about, placeholder=blank)
        options["vary"] = re.findall(r"\w+", typed)
    chips = {"": tr("the operator's own")} | {name: tr(chip.label) for name, chip in CHIPS.items()}
    options["soc"] = _settings.choice("soc", tr("Chip"), chips)
    with st.container(horizontal=True):
        for name, (label, default, about, blank) in _FIELDS.items():
            options[name] = _settings.text(name, tr(label), default, help=tr(about), placeholder=tr(blank), width=118)
    start = _start(operator.name)
    attrs = split_assignments(split_items(_settings["attrs"]))
    return {name: value for name, value in options.items() if value} | {"attrs": attrs, "start": start}


def _start(operator: str) -> list[Case]:
    about = tr("The link of a sound case, whose shapes the hunt then varies. Without one it starts from the examples.")
    link = _settings.text("start", tr("Start from"), help=about, placeholder=tr("the examples"))
    if case_form.carried_operator() == operator:
        explored = partial(_settings.change, start=f"/?{links.to_query(case_form.carried())}")
        st.button(tr("Start from Explore's case"), on_click=explored)
    return [links.from_link(link)[0]] if link else []


def _card(find: Find, tries: int, number: int) -> None:
    with st.container(border=True, gap="xsmall"):
        mode = tr(", in the mode “{mode}”", mode=tr(find.mode)) if find.is_fault and find.mode else ""
        kind = tr("size limit") if find.is_size_limit else tr(find.kind)
        badge, title = f":{_COLOURS[find.kind]}-badge[{kind}]", plain(describe.title(find.finding))
        often = tr(
            "{name}, in {number:,} of {cases}", name=find.name, number=find.count, cases=words.count(tries, "case")
        )
        st.markdown(f"{badge} **{title}** :gray[{plain(often + mode)}]")
        _case(tr("Minimal") if find.minimal else tr("Smallest so far"), find.case, find.finding, f"minimal-{number}")
        if find.worst_case != find.case:
            _case(tr("Worst"), find.worst_case, find.worst_finding, f"worst-{number}")
        at = tr("At {line}.", line=find.finding.source) if find.finding.source else ""
        st.caption(
            plain(
                words.sentences(at, describe.called_from(find.finding), find.about_limit, describe.advice(find.finding))
            )
        )


def _case(role: str, case: Case, finding: Finding, key: str) -> None:
    with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
        st.markdown(f"**{role}:** {plain(case)}  \n:gray[{plain(finding.message)}]", width="stretch")
        case_form.explore_button(tr("Open in Explore"), case, key=key)
