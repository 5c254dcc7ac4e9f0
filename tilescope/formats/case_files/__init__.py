"""Users' files of cases. The kind is told from the content, never from the name."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

from tilescope.base import limits, words
from tilescope.base.errors import BadInput
from tilescope.formats.case_files import json_rows, plain, profile, ttk
from tilescope.formats.case_files.sheet import find_sheet
from tilescope.formats.records import Entry
from tilescope.model.case import Case, examples
from tilescope.model.registry import python_operators

__all__ = ["read_entries"]

_SHEET_KINDS = (
    (profile.is_header, profile.entries),  # first, as its columns include a TTK file's
    (ttk.is_header, ttk.entries),
    (plain.is_header, plain.entries),
)


def read_entries(content: bytes, platform: Mapping[str, Any] | None = None) -> list[Entry]:
    """One entry for each row, in order. `platform` gives soc, cores or ub_bytes to the rows that lack them.

    Raises BadInput if the file as a whole cannot be read.
    """
    if platform:
        _check_platform(platform)
    entries = list(islice(_entries(_text_of(content), platform or {}), limits.FILE_ROWS + 1))
    if len(entries) > limits.FILE_ROWS:
        raise BadInput(f"The file has more than the limit of {limits.FILE_ROWS:,} rows. Split it.")
    if not entries:
        raise BadInput("The file holds no cases.")
    return entries


def _check_platform(platform: Mapping[str, Any]) -> None:
    """Tried on any one case, so that a mistyped chip is one message and not one for each row."""
    any_case, *_ = examples(python_operators()[0]).values()
    Case.from_dict({**any_case.to_dict(), **platform})


def _text_of(content: bytes) -> str:
    if len(content) > limits.UPLOAD_BYTES:
        raise BadInput(f"The file is larger than the limit of {words.size(limits.UPLOAD_BYTES)}. Split it.")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise BadInput(
            f"The file is not UTF-8 text (see line {line:,}). Save it as UTF-8; in Excel, choose CSV UTF-8."
        ) from None


def _entries(text: str, platform: Mapping[str, Any]) -> Iterator[Entry]:
    if not text.strip():
        raise BadInput("The file is empty.")
    if json_rows.is_json(text):
        return json_rows.entries(text, platform)
    for is_header, entries in _SHEET_KINDS:
        if sheet := find_sheet(text, is_header):
            return entries(sheet, platform)
    raise BadInput(
        "The file is of no known kind. Tilescope reads, as UTF-8, JSON Lines, a CSV with an op column, a TTK test CSV, "
        "ATK JSON, and a profiler's op_summary or kernel_details CSV."
    )
