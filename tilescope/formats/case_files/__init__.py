"""Users' files of cases. The kind is told from the content, never from the name."""

from collections.abc import Iterator, Mapping
from typing import Any

from tilescope.base.errors import BadInput
from tilescope.formats.case_files import json_rows, plain, profile, ttk, workbook
from tilescope.formats.case_files.rows import check_row_count
from tilescope.formats.case_files.sheet import find_sheet
from tilescope.formats.records import Entry
from tilescope.formats.text import check_size, text_of
from tilescope.model.case import Case, examples
from tilescope.model.registry import python_operators

__all__ = ["read_entries"]

_TOOLS_SHEETS = (
    (profile.is_header, profile.is_one, profile.entries),  # first, as its columns include a TTK file's
    (ttk.is_header, ttk.is_one, ttk.entries),
)
_NO_KNOWN_KIND = (
    "The file is of no known kind. Tilescope reads a CSV or .xlsx sheet with an op column, JSON Lines, "
    "a TTK test CSV, ATK JSON, and a profiler's op_summary or kernel_details CSV."
)


def read_entries(content: bytes, platform: Mapping[str, Any] | None = None) -> list[Entry]:
    """One entry for each row, in order. `platform` gives soc, cores or ub_bytes to the rows that lack them.

    Raises BadInput if the file as a whole cannot be read.
    """
    platform = platform or {}
    if platform:
        _check_platform(platform)
    check_size(len(content))
    if workbook.is_workbook(content):
        entries = list(_of_workbook(content, platform))
    else:
        entries = list(_of_text(text_of(content), platform))
    check_row_count(len(entries))
    if not entries:
        raise BadInput("The file holds no cases.")
    return entries


def _check_platform(platform: Mapping[str, Any]) -> None:
    """Tried on any one case, so that a mistyped chip is one message and not one for each row."""
    any_case, *_ = examples(python_operators()[0]).values()
    Case.from_dict({**any_case.to_dict(), **platform})


def _of_text(text: str, platform: Mapping[str, Any]) -> Iterator[Entry]:
    if not text or text.isspace():
        raise BadInput("The file is empty.")
    if not json_rows.starts_as_json(text) and (entries := _of_sheet(text, "Line", platform)):
        return entries
    if json_rows.starts_as_json(text) or json_rows.has_json_line(text):
        return json_rows.entries(text, platform)
    raise BadInput(_NO_KNOWN_KIND)


def _of_workbook(content: bytes, platform: Mapping[str, Any]) -> Iterator[Entry]:
    shown, hidden = workbook.sheets(content)
    sheets = {name: _of_sheet(text, f"{name}, row", platform) for name, text in shown.items()}
    if not any(sheets.values()):
        raise BadInput(" ".join([_NO_KNOWN_KIND, *(f"{name} is hidden, and was left out." for name in hidden)]))
    for name, entries in sheets.items():
        yield from entries or [Entry(name, skipped="The sheet has no op column.")]
    for name in hidden:
        yield Entry(name, skipped="The sheet is hidden. Unhide it to have it read.", is_hidden=True)


def _of_sheet(text: str, unit: str, platform: Mapping[str, Any]) -> Iterator[Entry] | None:
    for score, is_one, entries in _TOOLS_SHEETS:
        if (sheet := find_sheet(text, unit, score)) and is_one(sheet):
            return entries(sheet, platform)
    sheet = find_sheet(text, unit, plain.known_columns)
    return plain.entries(sheet, platform) if sheet else None
