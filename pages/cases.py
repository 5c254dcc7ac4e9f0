"""Cases: a user's own file, with the worst case first and the modes that it never reaches."""

from collections.abc import Mapping, Sequence
from typing import Any

import streamlit as st

import tilescope
from pages.parts import binder, case_form, downloads, frame
from pages.parts.results import remembered
from tilescope.base import limits, words
from tilescope.base.chips import CHIPS
from tilescope.cost import CAVEAT
from tilescope.formats import links
from tilescope.formats.tables import to_jsonl
from tilescope.lessons.glossary import term
from tilescope.model.case import examples
from tilescope.search.survey.rows import Row, case_record
from tilescope.search.survey.surveying import OTHER_CODE, Survey, survey

_KINDS = """
| File | What it looks like |
|---|---|
| JSON Lines | `{"op": "round", "inputs": {"x": [65537]}}` on each line |
| Plain CSV | columns such as `id`, `op`, `dtype`, `x` and `cores` |
| TTK test CSV | `ttk_kernel_*.csv`, or its form with `api_name` |
| ATK JSON | `atk_*.json` |
| Profile | `op_summary_*.csv` or `kernel_details.csv`, recorded with shapes |
"""
_SIGNS = {"error": "✖", "rejected": "⊘", "warning": "▲", "unchecked": "○", "ok": "✓"}
_COLUMNS = {
    "status": st.column_config.Column(help="Unchecked: nothing was found, but not all could be checked.", width=95),
    "id": st.column_config.Column(width=85),
    "rows": st.column_config.Column(help="How many rows of the file give this case."),
    "case": st.column_config.Column(width=340),
    "findings": st.column_config.Column(help="Errors and warnings. Choose a row to read them in full.", width=150),
    "mode": st.column_config.Column(width=170),
    "blocks": st.column_config.Column(help=term("block_dim")),
    "measured blocks": st.column_config.Column(help=OTHER_CODE),
    "estimated µs": st.column_config.NumberColumn(help=f"Of one launch. {CAVEAT}", format="%.1f"),
    "measured µs": st.column_config.NumberColumn(help="The mean of the profile's launches.", format="%.1f"),
}


def show() -> None:
    settings = binder.Section("cases.")
    settings.warn_of_unknown([*links.PLATFORM, "values"])
    with st.sidebar:
        _upload()
        platform = _platform(settings)
        sizes = {"": f"up to {limits.SURVEYED_ELEMENTS:,} elements", "all": "in large cases too (slow)"}
        thorough = settings.choice("values", "Check values", sizes, help="Addresses are checked at any size.")
    if "cases.file" not in st.session_state:
        _invite()
        return
    name, content = st.session_state["cases.file"]
    st.subheader(frame.plain(name), anchor=False)
    most = limits.SIMULATED_ELEMENTS if thorough else limits.SURVEYED_ELEMENTS
    with st.spinner("Reading the file"), frame.working():
        asked = (content, repr(platform), most)
        found = remembered("cases", asked, lambda: survey(content, platform, simulate_up_to=most), keep=1)
    st.session_state["cases.turn"] = hash(asked)
    st.markdown(frame.plain(found.summary))
    if found.rows:
        _show_rows(found)
        _show_unreached(found)
    if found.skipped:
        st.subheader("Skipped rows", anchor=False)
        lines = [group.to_dict() for group in found.skipped]
        st.dataframe([line | {"ids": line["ids"][:300]} for line in lines], row_height=28)
        downloads.table("Skipped rows as CSV", "skipped", lambda: lines)


def _upload() -> None:
    """The file is kept apart from the widget, which forgets it on another page."""

    def keep() -> None:
        st.session_state.pop("cases.file", None)
        if file := st.session_state["cases.upload"]:
            st.session_state["cases.file"] = (file.name, file.getvalue())

    st.file_uploader("A file of cases", key="cases.upload", on_change=keep)
    if "cases.file" in st.session_state and st.session_state["cases.upload"] is None:
        st.button("Close the file", on_click=keep)


def _platform(settings: binder.Section) -> dict[str, str]:
    st.caption("For rows that name no platform:")
    chips = {"": "each operator's own"} | {name: chip.label for name, chip in CHIPS.items()}
    platform = {
        "soc": settings.choice("soc", "Chip", chips),
        "cores": settings.text("cores", "Cores", help="Vector cores.", placeholder="the chip's"),
        "ub_bytes": settings.text("ub_bytes", "UB budget", help="Bytes, or KiB.", placeholder="the chip's"),
    }
    return {name: value for name, value in platform.items() if value}


def _invite() -> None:
    def use_example() -> None:
        main = list(tilescope.operators().values())[:4]
        named = [pair for operator in main for pair in list(examples(operator).items())[::2]]
        st.session_state["cases.file"] = ("example.jsonl", to_jsonl(case_record(*pair) for pair in named).encode())

    st.subheader("Check a whole file of cases", anchor=False)
    st.markdown(
        "Upload your tests or a profile in the sidebar. Tilescope plans and checks each distinct case, puts the worst "
        f"first, and says which modes the file never reaches. It reads UTF-8 files of up to {limits.FILE_ROWS:,} rows."
    )
    st.markdown(_KINDS)
    st.button("Try an example file", type="primary", on_click=use_example)


def _pick(name: str, lines: Sequence[Mapping[str, Any]], **options: Any) -> int:
    """A table in which one line is always chosen. A new survey starts again at the first."""
    event = st.dataframe(
        lines,
        key=f"cases.{name}.{st.session_state['cases.turn']}",
        on_select="rerun",
        selection_mode="single-row-required",
        row_height=28,
        placeholder="",
        **options,
    )
    return int(next(iter(event.selection.rows), 0))


def _show_rows(found: Survey) -> None:
    table = found.table()
    signed = [line | {"status": f"{_SIGNS[line['status']]} {line['status']}"} for line in table]
    chosen = _pick("rows", signed, column_config=_COLUMNS)
    if found.measured:
        st.caption(OTHER_CODE)
    with st.container(border=True):
        _show_row(found.rows[chosen])
    with st.container(horizontal=True):
        downloads.table("Table as CSV", "cases", lambda: table)
        downloads.cases("Cases as JSON Lines", "cases", found.records)


def _show_row(row: Row) -> None:
    line = row.to_dict()
    with st.container(horizontal=True, vertical_alignment="center"):
        if row.case and st.button("Open in Explore", type="primary"):
            case_form.open_in_explore(row.case, row.edit)
        st.markdown(f"**{frame.plain(line['id'].strip() or 'no id')}** · {frame.plain(line['case'] or 'unreadable')}")
    if row.problem:
        st.error(frame.plain(row.problem))
    asides = [*row.notes, row.case.what_if if row.case else None]
    if row.report:
        told = [f"{_SIGNS[found.severity]} {frame.plain(found.message)}" for found in row.findings]
        st.markdown("  \n".join(told) or f"No warnings; {frame.plain(row.report.verdict)}.")
        asides += dict.fromkeys(row.report.unchecked.values())
    if any(asides):
        st.caption(frame.plain(" ".join(filter(None, asides))))


def _show_unreached(found: Survey) -> None:
    if not any(row.case for row in found.rows):
        return
    st.subheader("Modes never reached", anchor=False, help=term("tiling key"))
    if not found.unreached:
        st.markdown("None: the file reaches every mode of its operators.")
        return
    st.markdown(f"The file's operators have {words.count(len(found.unreached), 'mode')} that none of its rows takes.")
    chosen = _pick("unreached", [missing.to_dict() for missing in found.unreached])
    with st.container(horizontal=True):
        if st.button("Explore the chosen mode"):
            case_form.open_in_explore(found.unreached[chosen].case)
        records = [case_record(*missing) for missing in found.unreached]
        downloads.cases("Missing cases as JSON Lines", "unreached", lambda: records)
