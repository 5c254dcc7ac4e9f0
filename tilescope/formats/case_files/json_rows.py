"""JSON Lines, or one JSON list: of bare cases, of records, or of ATK's tests."""

import json
import math
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

from tilescope.base import limits, parse, words
from tilescope.base.errors import BadInput, Rejected
from tilescope.formats import links
from tilescope.formats.case_files import atk, names
from tilescope.formats.case_files.rows import (
    check_row_count,
    entry_of,
    launches_in,
    measured,
    on_platform,
    own_operator,
    reporting,
)
from tilescope.formats.records import Entry
from tilescope.model.registry import find_operator

_SURVEY_KEYS = ("launches", "count", "rows", "ids", "measured_us", "measured_blocks", "other_code", "other_cores")
_RECORD_KEYS = ("id", "edit", "data", *_SURVEY_KEYS)
_WRITTEN_KEYS = ("case", "soc", "chip", "plan", "kernel", "findings", "y", "outputs", "note", "rejected", "skipped")
_ROW = re.compile(r"^[^\S\n]*+(?!#|//|```|[\[\]][^\S\n]*$).+", re.MULTILINE)  # no comment, and no list's bracket
_TOO_DEEP = f"Lists and objects are nested more than {limits.NESTING} deep."


def starts_as_json(text: str) -> bool:
    return bool(re.match(r"\s*(\{|\[\s*[\[\]{])", text))


def has_json_line(text: str) -> bool:
    """The first line may be the broken one, so any early line counts."""
    return bool(re.search(r'^[ \t]*\{[ \t]*"', text[: 2**16], re.MULTILINE))


def entries(text: str, platform: Mapping[str, Any]) -> Iterator[Entry]:
    try:
        whole = _loaded(text)
    except BadInput as error:
        yield from _by_line(text, platform, error)
    else:
        items = whole if isinstance(whole, list) else [whole]
        check_row_count(len(items))
        for number, item in enumerate(items, 1):
            reporting(number, len(items))
            yield _entry(item, platform, f"Item {number:,}")


def _by_line(text: str, platform: Mapping[str, Any], as_a_whole: BadInput) -> Iterator[Entry]:
    """Also reads a list with one item a line, so that a broken item does not cost the others."""
    if not re.search(r'^[ \t\[]*\{.*"(op|case|aclnn_name)"', text, re.I | re.MULTILINE):
        raise BadInput(f"The file is neither JSON Lines, with one case on each line, nor one JSON list. {as_a_whole}")
    rows = list(islice(_ROW.finditer(text), limits.FILE_ROWS + 1))
    check_row_count(len(rows))
    number, counted_to = 1, 0
    for done, row in enumerate(rows):
        reporting(done, len(rows))
        number, counted_to = number + text.count("\n", counted_to, row.start()), row.start()
        line = row[0].strip()
        try:
            yield _entry(_loaded(line.removesuffix(",")), platform, f"Line {number:,}")
        except BadInput as error:
            yield Entry(rejected=f"Line {number:,}: {error}")


def _loaded(text: str) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno:,}" if "\n" in text else f"column {error.colno:,}"
        raise BadInput(f"This is not valid JSON at {place}: {error.msg.removesuffix(' at').lower()}.") from None
    except RecursionError:
        raise BadInput(_TOO_DEEP) from None
    except BadInput:
        raise
    except ValueError:
        raise BadInput("A number has too many digits.") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs) and (repeated := [key for key, value in pairs if found[key] != value]):
        raise BadInput(f"{words.quoted(repeated[0])} is given twice, with different values.")
    return found


def _entry(item: Any, platform: Mapping[str, Any], place: str) -> Entry:
    if problem := _problem(item):
        return Entry(rejected=f"{place}: {problem}")
    row = {key.strip().lower(): value for key, value in item.items()}
    row_id = row.get("id")
    if isinstance(row_id, float) and not math.isfinite(row_id):
        return Entry(rejected=f"{place}: The id is {row_id}. Give text or a number, or leave it out.")
    if "aclnn_name" in row:
        return entry_of(partial(atk.entry, row, platform), row_id, row["aclnn_name"], place)
    ignored = [] if "case" in row else _asides(row)
    case = row.get("case", {key: value for key, value in row.items() if key not in (*_RECORD_KEYS, *ignored)})
    if not isinstance(case, dict):
        why = row.get("skipped")  # as an earlier run recorded it
        return Entry(row_id, skipped=str(why)) if why else Entry(row_id, rejected=f"{place}: Its case is no object.")
    case = {key.strip().lower(): value for key, value in case.items()}
    note = _misplaced(row, case) if "case" in row else names.ignoring(ignored)
    case = on_platform(({"soc": row["soc"]} if row.get("soc") else {}) | case, platform)

    def read() -> Entry:
        own_operator(case["op"] if isinstance(case.get("op"), str) else "")
        entry = Entry(row_id, case, row.get("edit"), row.get("data"), note=note, ignored=tuple(ignored))
        return _as_surveyed(replace(entry, lacks_dtype=case.get("dtype") is None), row)

    return entry_of(read, row_id, case.get("op"), place)


def _as_surveyed(entry: Entry, row: Mapping[str, Any]) -> Entry:
    """With what a survey wrote of the rows that it folded into this one. A hunt's `count` is of other cases."""
    if row.keys().isdisjoint(_SURVEY_KEYS):
        return entry
    count = row.get("launches", None if "finding" in row else row.get("count"))
    repeats, unread = launches_in("" if count is None else count)
    ids, other_code, other_cores = (row.get(key) for key in ("ids", "other_code", "other_cores"))
    return replace(
        entry,
        note=" ".join(filter(None, [entry.note, unread])) or None,
        repeats=repeats,
        rows=measured(parse.integer, row.get("rows")) or 1,
        ids=tuple(ids) if isinstance(ids, list) else (),
        measured_us=measured(parse.real, row.get("measured_us")),
        measured_blocks=measured(parse.integer, row.get("measured_blocks")),
        other_code=other_code if isinstance(other_code, str) else None,
        other_cores=other_cores if isinstance(other_cores, bool) else None,
    )


def _parameters(case: Mapping[str, Any]) -> set[str]:
    known = {*names.usual_parameters(), "dtypes"}
    with suppress(Rejected):
        known |= {*names.own_parameters(find_operator(case.get("op")))}
    return known


def _asides(case: Mapping[str, Any]) -> list[str]:
    """A bare case's keys, such as a remark, that can be ignored. One that may be meant for the case cannot."""
    if not (others := [key for key in case if key not in (*names.CASE_KEYS, *_RECORD_KEYS)]):
        return []
    known = {*_parameters(case), "operator", "chip", "ub"}
    return [key for key in others if key not in known and not names.misspelling_of(key, (*names.SHARED, "edit"))]


def _misplaced(record: Mapping[str, Any], case: Mapping[str, Any]) -> str | None:
    """Any key may stand beside a record's case. Those that seem meant to change it get a note, as they do not."""
    if not (others := [key for key in record if key not in (*_RECORD_KEYS, *_WRITTEN_KEYS)]):
        return None
    known, notes = _parameters(case), []
    if stray := [key for key in others if links.usual_name(key) in known and record[key] != case.get(key)]:
        notes.append(f"Ignored: {words.listed(map(words.quoted, stray))}, which must be inside 'case' to count.")
    for key in others:
        if key not in known and (meant := names.misspelling_of(key, (*names.SHARED, "edit", "data"))):
            notes.append(f"Ignored: {words.quoted(key)}. Did you mean {meant!r}?")
    return " ".join(notes) or None


def _problem(item: Any) -> str | None:
    """Why an item could not safely be read, or printed back."""
    if not isinstance(item, dict):
        return 'A row is an object like {"op": "round", "inputs": {"x": [1024]}}.'
    level: list[Any] = [item]
    for _ in range(limits.NESTING):
        inside = [part for one in level for part in ([*one, *one.values()] if isinstance(one, dict) else one)]
        if re.search("[\ud800-\udfff]", "".join(part for part in inside if isinstance(part, str))):
            return "A string holds half of a Unicode character."
        if not (level := [part for part in inside if isinstance(part, list | dict)]):
            return None
    return _TOO_DEEP
