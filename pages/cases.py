"""Cases: a user's own file, with the worst case first and the modes that it never reaches."""

import streamlit as st

from pages.explore_tabs import suggestions
from pages.parts import binder, case_form, downloads, frame, survey_table
from pages.parts.results import remembered
from tilescope.base import limits, words
from tilescope.base.chips import CHIPS
from tilescope.base.translation import phrase, tr
from tilescope.cost import duration
from tilescope.formats import links
from tilescope.formats.tables import to_jsonl
from tilescope.lessons.glossary import term
from tilescope.model.case import examples
from tilescope.model.registry import python_operators
from tilescope.search.survey.fitting import ChipFit
from tilescope.search.survey.result import Survey
from tilescope.search.survey.rows import Row, case_record
from tilescope.search.survey.surveying import OTHER_CODE, survey
from tilescope.views import describe

_KINDS = phrase("""
| File | What it looks like |
|---|---|
| JSON Lines | `{"op": "round", "inputs": {"x": [65537]}}` on each line |
| A CSV or .xlsx sheet | columns such as `name`, `op`, `dtype`, `shape`, `shape2` and `count` |
| TTK test CSV | `ttk_kernel_*.csv`, or its form with `api_name` |
| ATK JSON | `atk_*.json` |
| Profile | `op_summary_*.csv` or `kernel_details.csv`, recorded with shapes |
""")
_MOST_ID_CHARACTERS = 200  # in the heading; more go in a box of their own


def show() -> None:
    settings = binder.Section("cases.")
    settings.warn_of_unknown([*links.PLATFORM, "values", "file", *survey_table.NAMES])
    with st.sidebar:
        _upload(settings)
        platform = _platform(settings)
        sizes = {
            "": tr("in all but large cases"),
            "all": tr("in large cases too (slow)"),
        }
        thorough = settings.choice("values", tr("Check values"), sizes, help=tr("Addresses are checked at any size."))
    if "cases.file" not in st.session_state:
        _invite(settings)
        return
    name, content = st.session_state["cases.file"]
    st.subheader(frame.plain(name), anchor=False)
    most = limits.SIMULATED_ELEMENTS if thorough else None
    with st.spinner(tr("Reading the file")), frame.working():
        asked = (content, repr(platform), most)
        found = remembered("cases", asked, lambda: survey(content, platform, simulate_up_to=most), keep=1)
    st.session_state["cases.turn"] = hash(asked)
    st.markdown(frame.plain(words.sentences(found.summary, found.savings)))
    if found.fit and found.rows:
        _offer_chips(found.fit, settings)
    if found.rows:
        shown = survey_table.filtered(found, settings)
        _show_rows(shown, len(found.rows), settings)
        _show_unreached(shown)
    if found.skipped:
        st.subheader(tr("Skipped rows"), anchor=False)
        lines = [group.to_dict() for group in found.skipped]
        st.dataframe(
            [{tr("Why"): line["why"], tr("Rows"): line["rows"], tr("Id"): line["ids"][:300]} for line in lines],
            row_height=28,
        )
        downloads.table(tr("Skipped rows as CSV"), "skipped", lambda: lines)


def _offer_chips(fit: ChipFit, settings: binder.Section) -> None:
    names = {chip.name: chip.name for chip in fit.chips}
    chosen = settings["soc"] if settings["soc"] in names else None
    label = tr(
        "Launches use up to {blocks} blocks, which fits these chips. Choose one to rank them by time lost.",
        blocks=fit.blocks,
    )
    binder.picker(
        "cases.fit",
        label,
        names,
        chosen,
        lambda name: settings.change(soc=name, cores=None, ub_bytes=None),
        widget=st.radio,
        horizontal=True,
    )


def _open(settings: binder.Section, file: tuple[str, bytes] | None) -> None:
    """Filters are for one file. Those of a link hold for the file that it names or, if it names none, for the first."""
    name = file[0] if file else None
    if st.session_state.pop("cases.file", None) or settings["file"] not in ("", name):
        settings.change(**dict.fromkeys(survey_table.NAMES))
    settings.change(file=name)
    if file:
        st.session_state["cases.file"] = file


def _upload(settings: binder.Section) -> None:
    """The file is kept apart from the widget, which forgets it on another page."""

    def keep() -> None:
        file = st.session_state["cases.upload"]
        _open(settings, (file.name, file.getvalue()) if file else None)

    st.file_uploader(tr("A file of cases"), key="cases.upload", on_change=keep)
    if "cases.file" in st.session_state and st.session_state["cases.upload"] is None:
        st.button(tr("Close the file"), on_click=keep)


def _platform(settings: binder.Section) -> dict[str, str]:
    st.caption(tr("For rows that name no platform:"))
    chips = {"": tr("each operator's own")} | {name: tr(chip.label) for name, chip in CHIPS.items()}
    platform = {
        "soc": settings.choice("soc", tr("Chip"), chips),
        "cores": settings.text("cores", tr("Cores"), help=tr("Vector cores."), placeholder=tr("the chip's")),
        "ub_bytes": settings.text("ub_bytes", tr("UB budget"), help=tr("Bytes, or KiB."), placeholder=tr("the chip's")),
    }
    return {name: value for name, value in platform.items() if value}


def _invite(settings: binder.Section) -> None:
    def use_example() -> None:
        main = sorted(python_operators(), key=lambda operator: operator.rank)[:4]
        named = [pair for operator in main for pair in list(examples(operator).items())[::2]]
        _open(settings, ("example.jsonl", to_jsonl(case_record(*pair) for pair in named).encode()))

    st.subheader(tr("Check a whole file of cases"), anchor=False)
    if settings["file"]:
        st.info(
            frame.plain(
                tr("{file} is not kept after a reload. Upload it again to go on where you were.", file=settings["file"])
            )
        )
    st.markdown(
        tr(
            "Upload a model's shapes, your tests or a profile in the sidebar. Tilescope checks each distinct case, "
            "puts the worst first, suggests changes that save time, and says which modes the file never reaches. "
            "It reads up to {rows:,} rows.",
            rows=limits.FILE_ROWS,
        )
    )
    st.markdown(tr(_KINDS))
    st.button(tr("Try an example file"), type="primary", on_click=use_example)


def _show_rows(shown: Survey, of: int, settings: binder.Section) -> None:
    if not shown.rows:
        st.info(tr("No case passes these filters."))
        return
    chosen = survey_table.show(shown, settings)
    if shown.measured:
        st.caption(tr(OTHER_CODE))
    with st.container(border=True):
        _show_row(chosen)
    with st.container(horizontal=True, vertical_alignment="center"):
        downloads.table(tr("Table as CSV"), "cases", shown.table)
        downloads.cases(tr("Cases as JSON Lines"), "cases", shown.records)
        if len(shown.rows) < of:
            st.caption(
                tr(
                    "Both hold the {number:,} of {total:,} cases that pass the filters.",
                    number=len(shown.rows),
                    total=of,
                )
            )


def _show_row(row: Row) -> None:
    line, names = row.to_dict(), ", ".join(row.ids).strip() or tr("no id")
    is_long = len(names) > _MOST_ID_CHARACTERS
    with st.container(horizontal=True, vertical_alignment="center"):
        if row.case:
            case_form.explore_button(tr("Open in Explore"), row.case, row.edit, type="primary")
        title = tr(words.count(len(row.ids), "id")) if is_long else frame.plain(names)
        st.markdown(f"**{title}** · {frame.plain(line['case'] or tr('unreadable'))}")
    if is_long:
        st.code(names, language=None, wrap_lines=True, height=90)
    if row.problem:
        (st.error if row.status == "rejected" else st.info)(frame.plain(row.problem))
    asides = [*row.notes, line["what-if"]]
    if row.floor_us and row.estimated_us:
        asides.insert(
            0,
            tr(
                "About {time} a launch; the floor is {floor}.",
                time=duration(row.estimated_us),
                floor=duration(row.floor_us),
            ),
        )
    if row.stats:
        asides.insert(
            0,
            tr(
                "{used} of {cores} cores on {chip}; {mode}.",
                used=row.stats.cores_used,
                cores=line["cores"],
                chip=line["chip"],
                mode=tr(row.mode or ""),
            ),
        )
    if row.report:
        told = [
            f"{survey_table.SIGNS[found.severity]} **{frame.plain(describe.title(found))}** "
            + frame.plain(found.message)
            for found in row.findings
        ]
        st.markdown("  \n".join(told) or tr("No warnings; {verdict}.", verdict=frame.plain(row.report.verdict)))
        asides += dict.fromkeys(row.report.unchecked.values())
    if any(asides):
        st.caption(frame.plain(words.sentences(*asides)))
    if row.case and row.suggestions:
        suggestions.listing(row.case, row.edit, row.suggestions)
    elif row.has_room:
        tried = tr("No change that was tried saves a tenth of its time.")
        st.caption(tr("Explore's Findings tab tries changes to this case.") if row.suggestions is None else tried)


def _show_unreached(found: Survey) -> None:
    if not (found.unreached or any(row.case for row in found.rows)):
        return
    st.subheader(tr("Modes never reached"), anchor=False, help=term("tiling key"))
    if not found.unreached:
        st.markdown(tr("None: the file reaches every mode of its operators."))
        return
    st.markdown(
        tr(
            "The file's operators have {modes} that none of its rows takes.",
            modes=words.count(len(found.unreached), "mode"),
        )
    )
    event = st.dataframe(
        [
            {tr("Operator"): case.operator.label, tr("Mode"): tr(mode), tr("A case that reaches it"): str(case)}
            for mode, case in found.unreached
        ],
        key=f"cases.unreached.{st.session_state['cases.turn']}.{len(found.unreached)}",
        on_select="rerun",
        selection_mode="single-row-required",
        row_height=28,
    )
    chosen = int(next(iter(event.selection.rows), 0))
    with st.container(horizontal=True):
        if st.button(tr("Explore the chosen mode")):
            case_form.open_in_explore(found.unreached[chosen].case)
        records = [case_record(*missing) for missing in found.unreached]
        downloads.cases(tr("Missing cases as JSON Lines"), "unreached", lambda: records)
