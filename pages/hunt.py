"""Hunt: a seeded search of an operator's shapes for faults and waste."""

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
from tilescope import Case, Finding
from tilescope.base import words
from tilescope.base.chips import CHIPS
from tilescope.formats import links
from tilescope.formats.drafts import split_items
from tilescope.host.edits import split_assignments
from tilescope.search.hunt import hunting
from tilescope.search.hunt.hunting import Find, Hunt

_FIRST_TRIES = "300"
_FIELDS = {
    "cores": ("Cores", "", "Vector cores.", "the chip's"),
    "ub_bytes": ("UB budget", "", "Bytes, or KiB.", "the chip's"),
    "max_elements": ("Most elements", "", "In any one tensor, such as 2^20.", "as usual"),
    "max_axis": ("Longest axis", "", "No axis is made longer than this.", "any"),
    "tries": ("Tries", _FIRST_TRIES, "How many cases to check.", _FIRST_TRIES),
    "seconds": ("Seconds", str(hunting.SECONDS), "The hunt stops after this long.", str(hunting.SECONDS)),
    "seed": ("Seed", "0", "The same seed tries the same cases.", "0"),
}
# Streamlit's own Stop would drop what has been found.
_ONE_STOP = '<style>[data-testid="stStatusWidget"] {display: none}</style>'
_COLOURS = {"fault": "red", "doubt": "violet", "waste": "orange"}
_settings = binder.Section("hunt.")


def show() -> None:
    _settings.warn_of_unknown(["op", "dtype", "attrs", "soc", "start", *_FIELDS])
    st.html(_ONE_STOP)
    _follow_other_pages()
    with st.sidebar:
        options = _controls()
        first_run.wait_for_inputs()
    st.subheader(f"Hunt in {plain(tilescope.operators()[options['op']].label)}", anchor=False)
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
            st.button("Stop", key="hunt-stop", on_click=setattr, args=(search, "stopped", True))
            with frame.working():
                search.found = tilescope.hunt(**options, so_far=partial(setattr, search, "found"))
        search.finished = True
    if search.finished:
        status.empty()
    else:
        with status.container(horizontal=True, vertical_alignment="center"):
            st.button("Start again", on_click=setattr, args=(search, "stopped", False))
            st.markdown("**Stopped.** This is what it had found by then.")
    return search.found, not search.finished


def _results(found: Hunt | None, stopped: bool) -> None:
    if found is None:
        st.info("No case had been tried yet.")
        return
    st.markdown(plain(found.summary))
    st.caption(plain(found.platform))
    if found.finds:
        with st.container(horizontal=True):
            downloads.table("Finds as CSV", "hunt", found.rows)
            downloads.cases("Cases as JSON Lines", "hunt", lambda: [find.to_dict() for find in found.finds])
    if not found.faults:
        say = st.info if stopped or found.doubts or found.caveats else st.success
        sure = "sure " if found.doubts else ""
        say(f"No {sure}fault in the cases tried. That is not a proof: more tries, or another seed, may find one.")
    for number, find in enumerate(found.finds):
        _card(find, found.tries, number)
    with st.expander(f"The {words.count(len(found.modes), 'mode')} that the hunt reached"):
        st.markdown("\n".join(f"- {plain(mode)}: {words.count(n, 'case')}" for mode, n in found.modes.items()))


def _follow_other_pages() -> None:
    """Take up the operator that the other pages show, if that has changed and no link says otherwise."""
    shown = case_form.carried_operator()
    if binder.resumed() and shown not in (None, _settings["op"], st.session_state.get("hunt_followed")):
        _settings.change(op=shown, attrs=None, dtype=None, start=None)
    st.session_state["hunt_followed"] = shown
    if not _settings["op"]:
        _settings.change(op=shown or next(iter(tilescope.operators())))


def _controls() -> dict[str, Any]:
    """The arguments for the hunt."""
    chosen = _settings.choice("op", "Operator", operator_labels(), clears=["attrs", "dtype", "start"])
    with frame.working():
        operator = tilescope.operators()[chosen]
    dtypes = {"": "all that it takes"} | {name: name for name in operator.dtypes}
    options = {"op": operator.name, "dtype": _settings.choice("dtype", "dtype", dtypes)}
    if operator.attrs or _settings["attrs"]:
        about = plain(f"As name=value; name=value. It has {words.listed(attr.name for attr in operator.attrs)}.")
        _settings.text("attrs", "Fixed attributes", help=about, placeholder="none")
    chips = {"": "the operator's own"} | {name: chip.label for name, chip in CHIPS.items()}
    options["soc"] = _settings.choice("soc", "Chip", chips)
    with st.container(horizontal=True):
        for name, (label, default, about, blank) in _FIELDS.items():
            options[name] = _settings.text(name, label, default, help=about, placeholder=blank, width=118)
    start = _start(operator.name)
    attrs = split_assignments(split_items(_settings["attrs"]))
    return {name: value for name, value in options.items() if value} | {"attrs": attrs, "start": start}


def _start(operator: str) -> list[Case]:
    about = "The link of a sound case, whose shapes the hunt then varies. Without one it starts from the examples."
    link = _settings.text("start", "Start from", help=about, placeholder="the examples")
    if case_form.carried_operator() == operator:
        explored = partial(_settings.change, start=f"/?{links.to_query(case_form.carried())}")
        st.button("Start from Explore's case", on_click=explored)
    return [links.from_link(link)[0]] if link else []


def _card(find: Find, tries: int, number: int) -> None:
    with st.container(border=True, gap="xsmall"):
        mode = f", in the mode “{find.mode}”" if find.is_fault and find.mode else ""
        badge = f":{_COLOURS[find.kind]}-badge[{find.kind}]"
        st.markdown(
            f"{badge} **{plain(find.name)}** :gray[in {find.count:,} of {words.count(tries, 'case')}{plain(mode)}]"
        )
        _case("Minimal" if find.minimal else "Smallest so far", find.case, find.finding, f"minimal-{number}")
        if find.worst_case != find.case:
            _case("Worst", find.worst_case, find.worst_finding, f"worst-{number}")
        at = [f"At {find.finding.source}."] if find.finding.source else []
        st.caption(plain(" ".join([*at, *find.rests_on, find.finding.advice])))


def _case(role: str, case: Case, finding: Finding, key: str) -> None:
    with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
        st.markdown(f"**{role}:** {plain(case)}  \n:gray[{plain(finding.message)}]", width="stretch")
        case_form.explore_button("Open in Explore", case, key=key)
