"""Hunt: a seeded search of an operator's shapes for faults and waste."""

from typing import Any

import streamlit as st

import tilescope
from pages.parts import address, case_form, downloads, frame
from pages.parts.frame import plain
from pages.parts.settings import Settings, remembered, split_items
from tilescope import Case, Finding
from tilescope.base import words
from tilescope.base.chips import CHIPS
from tilescope.host.edits import split_assignments
from tilescope.search.hunt import hunting
from tilescope.search.hunt.hunting import Find

_FIRST_TRIES = "300"
_DEFAULTS = dict.fromkeys(("op", "dtype", "attrs", "soc", "cores", "ub_bytes", "max_elements", "max_axis"), "")
_DEFAULTS |= {"seed": "0", "tries": _FIRST_TRIES, "seconds": str(hunting.SECONDS)}


def show() -> None:
    settings = Settings("hunt.", _DEFAULTS)
    _follow_other_pages(settings)
    with st.sidebar:
        _controls(settings)
    address.write({"hunt.": settings.params})
    options: dict[str, Any] = {name: settings[name] for name in _DEFAULTS if settings[name]}
    options["attrs"] = split_assignments(split_items(settings["attrs"]))
    st.subheader(f"Hunt in {plain(tilescope.operators()[settings['op']].label)}", anchor=False)
    with frame.working():
        found = remembered("hunt", repr(options), lambda: tilescope.hunt(**options))
    st.markdown(plain(found.summary))
    st.caption(plain(found.platform))
    if found.finds:
        with st.container(horizontal=True):
            downloads.table("Finds as CSV", "hunt", found.rows)
            downloads.cases("Cases as JSON Lines", "hunt", lambda: [find.to_dict() for find in found.finds])
    if not found.faults:
        st.success("No fault in the cases tried. That is not a proof: more tries, or another seed, may find one.")
    for number, find in enumerate(found.finds):
        _card(find, found.tries, number)
    with st.expander(f"The {words.count(len(found.modes), 'mode')} that the hunt reached"):
        st.markdown("\n".join(f"- {plain(mode)}: {words.count(n, 'case')}" for mode, n in found.modes.items()))


def _follow_other_pages(settings: Settings) -> None:
    """Take up the operator that the other pages show, if that has changed and no link says otherwise."""
    shown = case_form.operator_shown()
    if shown not in (None, settings["op"], st.session_state.get("hunt_followed")) and not address.read("hunt."):
        settings.values.update(op=shown, attrs="", dtype="")
    st.session_state["hunt_followed"] = shown


def _controls(settings: Settings) -> None:
    known = tilescope.operators()
    labels = {name: f"{operator.label} · {operator.group}" for name, operator in known.items()}
    operator = known[settings.choice("op", "Operator", labels, clears="attrs")]
    settings.choice("dtype", "dtype", {"": "all that it takes"} | {name: name for name in operator.dtypes})
    if operator.attrs or settings["attrs"]:
        names = words.listed(attr.name for attr in operator.attrs)
        settings.text("attrs", "Fixed attributes", plain(f"As name=value; name=value. It has {names}."), "none")
    chips = {name: chip.label for name, chip in CHIPS.items()}
    settings.choice("soc", "Chip", {"": "the operator's own"} | chips)
    fields = [
        ("cores", "Cores", "Vector cores.", "the chip's"),
        ("ub_bytes", "UB budget", "Bytes, or KiB.", "the chip's"),
        ("max_elements", "Most elements", "In any one tensor, such as 2^20.", f"{hunting.MAX_ELEMENTS:,}"),
        ("max_axis", "Longest axis", "No axis is made longer than this.", "any"),
        ("tries", "Tries", "How many cases to check.", str(hunting.TRIES)),
        ("seconds", "Seconds", "The hunt stops after this long.", str(hunting.SECONDS)),
        ("seed", "Seed", "The same seed tries the same cases.", "0"),
    ]
    for pair in zip(fields[::2], [*fields[1::2], None], strict=True):
        for column, field in zip(st.columns(2), pair, strict=True):
            if field:
                with column:
                    settings.text(*field)


def _card(find: Find, tries: int, number: int) -> None:
    with st.container(border=True, gap="xsmall"):
        mode = f", in the mode “{find.mode}”" if find.is_fault and find.mode else ""
        badge = ":red-badge[fault]" if find.is_fault else ":orange-badge[waste]"
        st.markdown(
            f"{badge} **{plain(find.name)}** :gray[in {find.count:,} of {words.count(tries, 'case')}{plain(mode)}]"
        )
        _case("Minimal" if find.minimal else "Smallest so far", find.case, find.finding, f"minimal-{number}")
        if find.worst_case != find.case:
            _case("Worst", find.worst_case, find.worst_finding, f"worst-{number}")
        st.caption(plain(find.finding.advice))


def _case(role: str, case: Case, finding: Finding, key: str) -> None:
    with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
        st.markdown(f"**{role}:** {plain(case)}  \n:gray[{plain(finding.message)}]", width="stretch")
        if st.button("Open in Explore", key=key):
            case_form.open_in_explore(case)
