"""A survey's table. Its filters, order, page and chosen row are in the address, so they outlast a visit elsewhere."""

from collections.abc import Mapping
from typing import Any, NamedTuple, get_args

import streamlit as st

from pages.parts import scripts
from pages.parts.binder import Section
from tilescope.base import parse, words
from tilescope.base.translation import phrase, tr
from tilescope.cost import CAVEAT, duration
from tilescope.search.survey.result import Survey
from tilescope.search.survey.rows import Row, Status
from tilescope.search.survey.surveying import OTHER_CODE

NAMES = ("status", "op", "finding", "sort", "from", "row")
SIGNS = {"error": "✖", phrase("rejected"): "⊘", "doubt": "?", "warning": "▲", "unchecked": "○", phrase("ok"): "✓"}
_PAGE_ROWS = 200
_IDS_IN_A_CELL = 3


class _Column(NamedTuple):
    name: str  # in a line of the survey
    label: str
    help: str = ""
    look: str = ""


_COLUMNS = (
    _Column("status", phrase("Status"), phrase("Unchecked: nothing was found, but not all could be checked."), "whole"),
    _Column(
        "id", phrase("Id"), phrase("Rows that give the same case are one line. Choose it to see every id."), "broken"
    ),
    _Column("case", phrase("Case"), look="wide"),
    _Column("chip", phrase("Chip"), phrase("What-if: no real chip runs the case as shown.")),
    _Column("findings", phrase("Findings"), phrase("Errors and warnings. Choose a row to read them in full.")),
    _Column(
        "launches", phrase("Launches"), phrase("Rows of the file that give this case, or their count column."), "number"
    ),
    _Column("measured blocks", phrase("Blocks: plan / profile"), OTHER_CODE, "number"),
    _Column("measured µs", phrase("Measured"), phrase("The mean of the profile's launches."), "number"),
    _Column("estimated µs", phrase("Estimate"), words.sentences(phrase("Of one launch."), CAVEAT), "number"),
    _Column("lost µs", phrase("Lost"), phrase("The time above the floor, over all launches."), "number"),
    _Column(
        "saved µs", phrase("Suggestion"), phrase("The best change that was found, and what it saves over all launches.")
    ),
)


def filtered(found: Survey, settings: Section) -> Survey:
    """The rows that the filters let through, in the chosen order."""
    cases = [row.case for row in found.rows if row.case]
    statuses, findings = {row.status for row in found.rows}, {one.name for row in found.rows for one in row.findings}
    options = {
        ("status", tr("Status")): {name: f"{SIGNS[name]} {tr(name)}" for name in get_args(Status) if name in statuses},
        ("op", tr("Operator")): dict(sorted((case.op, case.operator.label) for case in cases)),
        ("finding", tr("Finding")): {name: tr(words.spoken(name)) for name in sorted(findings)},
    }
    with st.container(horizontal=True):
        chosen = [_filter(settings, name, label, labels) for (name, label), labels in options.items()]
    shown = found.only(*chosen)
    column, descending = _order(settings)
    return shown.ordered(column, descending) if column else shown


def _filter(settings: Section, name: str, label: str, labels: Mapping[str, str]) -> list[str]:
    # A choice that another chip has left without rows stays, so that the empty table has a visible cause.
    given = settings[name]
    kept = {} if given.lower() in ("", *map(str.lower, labels)) else {given: words.spoken(given)}
    value = settings.choice(name, label, {"": tr("all"), **labels, **kept}, clears=["from"], width=220)
    return [value] if value else []


def _order(settings: Section) -> tuple[str, bool]:
    names = [column.name for column in _COLUMNS]
    order = settings.one_of("sort", ["", *names, *(f"-{name}" for name in names)])
    return order.removeprefix("-"), order.startswith("-")


def show(shown: Survey, settings: Section) -> Row:
    """Returns the chosen row, of which there is always one."""
    first = settings.read("from", parse.integer, 0)
    first = first if 0 <= first < len(shown.rows) else 0
    rows = shown.rows[first : first + _PAGE_ROWS]
    wanted = settings.read("row", parse.integer, 0)
    chosen = next((row for row in rows if row.number == wanted), rows[0])
    lines = [row.to_dict() for row in rows]
    columns = [column for column in _COLUMNS if any(line[column.name] is not None for line in lines)]
    sorted_by, descending = _order(settings)

    def sort(name: str) -> None:
        """Ascending, then descending, then the survey's own order again."""
        order = name if name != sorted_by else None if descending else f"-{name}"
        settings.change(**{"sort": order, "from": None})

    data = {
        "label": tr("Cases"),
        "columns": [column._asdict() | {"label": tr(column.label), "help": tr(column.help)} for column in columns],
        "rows": [
            {"number": row.number, "cells": [_cell(column.name, row, line) for column in columns]}
            for row, line in zip(rows, lines, strict=True)
        ],
        "chosen": chosen.number,
        "sorted": sorted_by,
        "descending": descending,
    }
    scripts.mount("table", "cases-table", data, choose=lambda number: settings.change(row=number), sort=sort)
    if len(shown.rows) > _PAGE_ROWS:
        _pages(settings, first, len(shown.rows))
    return chosen


def _pages(settings: Section, first: int, count: int) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        for label, start in ((tr("Previous page"), first - _PAGE_ROWS), (tr("Next page"), first + _PAGE_ROWS)):
            there = {"from": max(0, start)}
            st.button(label, on_click=settings.change, kwargs=there, disabled=not -_PAGE_ROWS < start < count)
        st.caption(
            tr(
                "Cases {first:,} to {last:,} of {total:,}",
                first=first + 1,
                last=min(first + _PAGE_ROWS, count),
                total=count,
            )
        )


def _cell(name: str, row: Row, line: Mapping[str, Any]) -> str:
    if (value := line[name]) is None:
        return ""
    match name:
        case "status":
            return f"{SIGNS[value]} {tr(value)}"
        case "id":
            more = len(row.ids) - _IDS_IN_A_CELL
            return ", ".join(one[:80] for one in row.ids[:_IDS_IN_A_CELL]) + (
                tr(" and {number:,} more", number=more) if more > 0 else ""
            )
        case "findings" if row.excused:
            return tr("ran other code")
        case "findings":
            return tr(words.joined([*dict.fromkeys(words.spoken(found.name) for found in row.findings)]))
        case "chip":
            return f"{value} · {tr(words.count(line['cores'], 'core'))}" + (tr(" (what-if)") if line["what-if"] else "")
        case "measured blocks":
            return f"{row.block_dim or tr('none')} / {value}"
        case "saved µs":
            return tr("{change}: saves {time}", change=line["suggestion"], time=duration(value))
        case "launches":
            return f"{value:,}"
    return duration(value) if name.endswith("µs") else str(value)
