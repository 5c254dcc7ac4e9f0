"""JSON Lines, or one JSON list: of bare cases, of records, or of ATK's tests."""

import io
import json
import math
import re
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from tilescope.base import limits, words
from tilescope.base.errors import BadInput
from tilescope.formats.case_files import atk
from tilescope.formats.case_files.rows import CASE_KEYS, asides, entry_of, ignoring, on_platform, own_operator
from tilescope.formats.records import Entry

_RECORD_KEYS = ("id", "edit", "data")
_TOO_DEEP = f"Lists and objects are nested more than {limits.NESTING} deep."


def is_json(text: str) -> bool:
    """The first line may be the broken one, so any early line counts."""
    return bool(re.match(r"\s*(\{|\[\s*[\[\]{])", text) or re.search(r'^[ \t]*\{[ \t]*"', text[: 2**16], re.MULTILINE))


def entries(text: str, platform: Mapping[str, Any]) -> Iterator[Entry]:
    try:
        whole = _loaded(text)
    except BadInput as error:
        yield from _by_line(text, platform, error)
    else:
        for number, item in enumerate(whole if isinstance(whole, list) else [whole], 1):
            yield _entry(item, platform, f"Item {number:,}")


def _by_line(text: str, platform: Mapping[str, Any], as_a_whole: BadInput) -> Iterator[Entry]:
    """Also reads a list with one item a line, so that a broken item does not cost the others."""
    if not re.search(r'^[ \t\[]*\{.*"(op|case|aclnn_name)"', text.replace("\r", "\n"), re.I | re.MULTILINE):
        raise BadInput(f"The file is neither JSON Lines, with one case on each line, nor one JSON list. {as_a_whole}")
    for number, line in enumerate(map(str.strip, io.StringIO(text, newline=None)), 1):
        if line in ("", "[", "]") or line.startswith(("#", "//", "```")):
            continue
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
    others = [] if "case" in row else [key for key in row if key not in (*CASE_KEYS, *_RECORD_KEYS)]
    ignored = others and asides(others)
    case = row.get("case", {key: value for key, value in row.items() if key not in (*_RECORD_KEYS, *ignored)})
    if not isinstance(case, dict):
        why = row.get("skipped")  # as an earlier run recorded it
        return Entry(row_id, skipped=str(why)) if why else Entry(row_id, rejected=f"{place}: Its case is no object.")
    case = {key.strip().lower(): value for key, value in case.items()}
    case = on_platform(({"soc": row["soc"]} if row.get("soc") else {}) | case, platform)

    def read() -> Entry:
        own_operator(case["op"] if isinstance(case.get("op"), str) else "")
        return Entry(row_id, case, row.get("edit"), row.get("data"), note=ignoring(ignored))

    return entry_of(read, row_id, case.get("op"), place)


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
