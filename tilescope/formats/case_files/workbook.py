"""An Excel workbook, as the CSV text that each of its sheets would be saved as."""

import io
import warnings
import zipfile
from functools import partial

from tilescope.base import limits, words
from tilescope.base.errors import BadInput
from tilescope.formats.case_files.rows import check_row_count
from tilescope.formats.text import check_size

_ZIP, _OLDER_OFFICE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


def is_workbook(content: bytes) -> bool:
    return content.startswith((_ZIP, _OLDER_OFFICE))


def sheets(content: bytes) -> dict[str, str]:
    """The sheets that hold anything, by a name for messages."""
    import pandas as pd  # takes a second, and most files are text

    try:
        _check_limits(zipfile.ZipFile(io.BytesIO(content)))
        with warnings.catch_warnings(action="ignore"):  # about styles, which are not read
            frames = pd.read_excel(
                io.BytesIO(content),
                sheet_name=None,
                header=None,
                dtype=str,
                na_filter=False,
                nrows=limits.FILE_ROWS + 2,
                engine="openpyxl",
            )
    except BadInput:
        raise
    except Exception as error:  # a damaged workbook can raise nearly anything
        raise BadInput(
            "The file is no workbook that Tilescope can open. Save it as .xlsx with no password, or as CSV."
        ) from error
    return {
        f"Sheet {words.quoted(name)}": frame.map(words.printable).to_csv(header=False, index=False, lineterminator="\n")
        for name, frame in frames.items()
        if not frame.empty
    }


def _check_limits(archive: zipfile.ZipFile) -> None:
    """Before pandas begins, as it reads only some ten thousand rows a second."""
    check_size(sum(member.file_size for member in archive.infolist()))
    rows = 0
    for name in archive.namelist():
        if name.startswith("xl/worksheets/sheet"):
            with archive.open(name) as sheet:
                rows += sum(piece.count(b"</row>") for piece in iter(partial(sheet.read, 2**26), b"")) - 1
    check_row_count(rows)
