"""Which calls, dtypes, modes and cast pairs each chip has, from calls.csv.

A row allows a form of some calls on some chips. An empty `targets` or `modes` allows any. `count_only` dtypes are not
taken by the forms with a mask and repeats. `tolerated` ones are taken by the vendor's header, but not by its reference.
"""

import csv
from collections import defaultdict
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from tilescope.base import words
from tilescope.cpp.rules.table import Breach

_FORMS = {
    "by axis": "{} along an axis",
    "by bytes": "{} by a mask of bytes",
    "by tensor": "{} by a tensor",
    "count": "{} with a count",
    "from tensor": "{} from a tensor",
    "high level": "the high-level {}",
    "layouts": "{} between NCHW and NHWC",
    "plain values": "{} of plain values",
    "register": "Reg::{}",
    "scalar first": "{} with its scalar first, or in a tensor",
    "to register": "{} into the register",
}


class CallUse(NamedTuple):
    """How a kernel made a call. A dtype that Tilescope can only move is empty."""

    call: str
    form: str
    source: str
    target: str
    mode: str
    by_count: bool


class _Row(NamedTuple):
    chips: list[str]
    sources: list[str]
    targets: list[str]
    modes: list[str]
    count_only: list[str]
    tolerated: list[str]
    page: str


@cache
def _table() -> dict[tuple[str, str], list[_Row]]:
    table = defaultdict(list)
    with Path(__file__).with_name("calls.csv").open(encoding="utf-8", newline="") as file:
        for calls, form, *lists, page in list(csv.reader(file))[1:]:
            for call in calls.split():
                table[call, form].append(_Row._make([*map(str.split, lists), page]))
    return dict(table)


def page_of(call: str, form: str = "") -> str:
    rows = _table().get((call, form)) or next((rows for key, rows in _table().items() if key[0] == call), [])
    return rows[0].page if rows else ""


@lru_cache(maxsize=4096)
def breach_of(use: CallUse, family: str) -> Breach | None:
    if family == "310P" and "bfloat16" in (use.source, use.target):
        return Breach("chip_dtype", f"{use.call} is given bfloat16, which the {family} lacks.")
    everywhere = _table().get((use.call, use.form))
    if everywhere is None and use.form == "scalar first":  # which most calls do not tell apart
        return breach_of(use._replace(form=""), family)
    if everywhere is None:
        return None
    column = "A2" if family == "A3" else family
    found = _judged(use, f"the {family}", [row for row in everywhere if column in row.chips])
    return Breach(*found, everywhere[0].page) if found else None


def _judged(use: CallUse, chip: str, rows: list[_Row]) -> tuple[str, str] | None:
    call = _FORMS.get(use.form, "{}").format(use.call)
    if not rows:
        return "call_missing", f"On {chip} there is no {call.removeprefix('the ')}."
    if not use.source:
        return None
    of_source = [row for row in rows if use.source in row.sources]
    if not of_source and any(use.source in row.tolerated for row in rows):
        return "call_unlisted", f"The reference does not list {call} of {use.source} for {chip}."
    if not of_source:
        taken = words.listed(dict.fromkeys(dtype for row in rows for dtype in row.sources or row.tolerated))
        return "call_dtype", f"On {chip}, {call} does not take {use.source}, only {taken}."
    fitting = [row for row in of_source if not (row.targets and use.target) or use.target in row.targets]
    if not fitting:
        made = words.listed(dtype for row in of_source for dtype in row.targets)
        return "call_dtype", f"On {chip}, {call} does not make {use.target} from {use.source}, only {made}."
    row = fitting[0]
    if row.modes and use.mode and use.mode not in row.modes:
        pair = f"from {use.source} to {use.target}" if row.targets else f"of {use.source}"
        return "call_mode", f"On {chip}, {call} {pair} has no {use.mode}, only {words.listed(row.modes)}."
    if use.source in row.count_only and not use.by_count:
        return "call_dtype", f"On {chip}, {call} takes {use.source} only with a count, not with a mask and repeats."
    return None
