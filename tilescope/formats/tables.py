"""Tables as CSV that is safe to open in a spreadsheet, and records as JSON Lines."""

import csv
import io
import json
from collections.abc import Iterable, Mapping, Sequence

from tilescope.base import parse, words

_FORMULA_STARTS = ("=", "+", "-", "@")


def to_csv(rows: Sequence[Mapping[str, object]]) -> str:
    """A column for every key of any row. None is a blank cell, and numbers stay numbers."""
    columns = list(dict.fromkeys(name for row in rows for name in row))
    out = io.StringIO()
    writer = csv.writer(out)
    if columns:
        writer.writerow(map(_cell, columns))
        writer.writerows([_cell(row.get(name)) for name in columns] for row in rows)
    return out.getvalue()


def to_jsonl(records: Iterable[Mapping[str, object]]) -> str:
    return "".join(json.dumps(parse.as_json(record), separators=(",", ":")) + "\n" for record in records)


def _cell(value: object) -> object:
    """Text can neither steer a terminal nor, with a leading apostrophe, run in a spreadsheet as a formula."""
    if not isinstance(value, str):
        return value
    text = "\n".join(map(words.printable, value.split("\n")))
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text
