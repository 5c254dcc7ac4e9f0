"""An Excel workbook, as the CSV text that each of its sheets would be saved as."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from functools import partial

from tilescope.base import limits, words
from tilescope.base.arithmetic import Array
from tilescope.base.errors import BadInput
from tilescope.formats.case_files.rows import check_row_count
from tilescope.formats.text import check_size

_ZIP, _OLDER_OFFICE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_MERGED = re.compile(rb'mergeCell ref="([A-Z]{1,3})(\d+):[A-Z]{1,3}(\d+)"')


def is_workbook(content: bytes) -> bool:
    return content.startswith((_ZIP, _OLDER_OFFICE))


def sheets(content: bytes) -> tuple[dict[str, str], list[str]]:
    """The sheets that hold anything, by a name for messages; and the names of those that are hidden."""
    import pandas as pd  # takes a second, and most files are text

    try:
        _check_limits(zipfile.ZipFile(io.BytesIO(content)))
        with warnings.catch_warnings(action="ignore"):  # about styles, which are not read
            book = pd.ExcelFile(io.BytesIO(content), engine="openpyxl")
            hidden = [sheet.title for sheet in book.book.worksheets if sheet.sheet_state != "visible"]
            shown = [name for name in book.sheet_names if name not in hidden]
            frames = {
                name: book.parse(name, header=None, dtype=str, na_filter=False, nrows=limits.FILE_ROWS + 2)
                for name in shown
            }
            tables = {name: frame.to_numpy(object, copy=True) for name, frame in frames.items() if not frame.empty}
            for name, column, top, stop in _merged_cells(content):
                if name in tables:
                    _fill_down(tables[name][top:stop], column)
    except BadInput:
        raise
    except Exception as error:  # a damaged workbook can raise nearly anything
        raise BadInput(
            "The file is no workbook that Tilescope can open. Save it as .xlsx with no password, or as CSV."
        ) from error
    printable = {_named(name): pd.DataFrame(rows).map(words.printable) for name, rows in tables.items()}
    texts = {name: frame.to_csv(header=False, index=False, lineterminator="\n") for name, frame in printable.items()}
    return texts, [*map(_named, hidden)]


def _named(sheet: object) -> str:
    return f"Sheet {words.quoted(sheet)}"


def _merged_cells(content: bytes) -> Iterator[tuple[str, int, int, int]]:
    """The sheet, first column and rows of each, from 0. openpyxl lists them only if it loads every cell at once."""
    from openpyxl.reader.excel import ExcelReader
    from openpyxl.utils import column_index_from_string

    reader = ExcelReader(io.BytesIO(content), read_only=True)
    reader.read_manifest()
    reader.read_workbook()
    for sheet, part in reader.parser.find_sheets():
        for letters, top, bottom in _MERGED.findall(reader.archive.read(part.target)):
            yield sheet.name, column_index_from_string(letters.decode()) - 1, int(top) - 1, int(bottom)


def _fill_down(rows: Array, column: int) -> None:
    """A merged cell is stored in its first row alone. An empty row under it is no second case, and stays empty."""
    if len(rows) > 1 and column < rows.shape[1]:
        rows[(rows != "").any(axis=1), column] = rows[0, column]


def _check_limits(archive: zipfile.ZipFile) -> None:
    """Before pandas begins, as it reads only some ten thousand rows a second."""
    check_size(sum(member.file_size for member in archive.infolist()))
    rows = 0
    for name in archive.namelist():
        if name.startswith("xl/worksheets/sheet"):
            with archive.open(name) as sheet:
                rows += sum(piece.count(b"</row>") for piece in iter(partial(sheet.read, 2**26), b"")) - 1
    check_row_count(rows)
