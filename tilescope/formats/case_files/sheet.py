"""A CSV as Excel saves it or a person types it: any delimiter, a title above the header, empty rows."""

import csv
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from tilescope.base import limits
from tilescope.base.errors import BadInput
from tilescope.formats.case_files.names import column_name
from tilescope.formats.case_files.rows import check_row_count, reporting

DELIMITERS = ",;\t|"
HEADER_WITHIN = 50  # lines
_LINES_FOR_A_ROW = 4  # on average at most, counting empty lines and those within a cell


class SheetRow(NamedTuple):
    place: str
    cells: list[str]
    columns: dict[str, int]
    problem: str | None

    def get(self, *names: str) -> str:
        """The cell of the first of these columns that the sheet has."""
        for name in names:
            if (index := self.columns.get(name)) is not None:
                return self.cells[index].strip() if index < len(self.cells) else ""
        return ""

    def check(self) -> None:
        if self.problem:
            raise BadInput(self.problem)


@dataclass(frozen=True)
class Sheet:
    names: list[str]  # the header, in lower case with underscores
    delimiter: str
    lines: list[str]
    first_line: int  # of the rows, from 0
    unit: str  # of a row's place, such as "Line"

    def rows(self) -> Iterator[SheetRow]:
        columns = {name: index for index, name in reversed(list(enumerate(self.names)))}
        named = max(index for index, name in enumerate(self.names) if name) + 1
        # A spare blank cell is harmless if every row has one. In one row alone, a shape may have pushed it there.
        width = max(len(self.names), min((len(cells) for _, cells, _ in islice(self._records(), 20)), default=0))
        for line, cells, problem in self._records():
            reporting(line, len(self.lines))
            if column_name(cells[0]) == self.names[0] and [*map(column_name, cells)] == self.names:
                continue  # files joined end to end repeat their header
            if len(cells) > width or "".join(cells[named:]).strip():
                cells = _rejoined(cells, self.delimiter)
            if not problem and (len(cells) > width or "".join(cells[named:]).strip()):
                problem = f'The row has {len(cells)} cells for {named} columns. Put a shape in quotes: "8,64".'
            yield SheetRow(f"{self.unit} {line + 1:,}", cells, columns, problem)

    def first_cells(self, column: str) -> list[str]:
        """Of the first rows, to tell the kind of file by."""
        return [row.get(column) for row in islice(self.rows(), HEADER_WITHIN)]

    def _records(self) -> Iterator[tuple[int, list[str], str | None]]:
        line = self.first_line
        while line < len(self.lines):
            cells, taken, problem = self._record_at(line)
            if "".join(cells).strip() and not (len(cells) == 1 and cells[0].startswith(("#", "```"))):
                yield line, cells, problem
            line += taken

    def _record_at(self, line: int) -> tuple[list[str], int, str | None]:
        """Cells, the lines they took, and any problem. A quote left open costs only its own line."""
        text = self.lines[line]
        try:
            if text.count('"') % 2 == 0:
                return _cells(text, self.delimiter), 1, None
            rest = map(self.lines.__getitem__, range(line, min(line + HEADER_WITHIN, len(self.lines))))
            reader = csv.reader(rest, delimiter=self.delimiter, skipinitialspace=True, strict=True)
            return next(reader), reader.line_num, None
        except csv.Error:
            problem = f"A quote is not closed, or a cell has over {csv.field_size_limit():,} characters."
            return text[:200].split(self.delimiter), 1, problem


def find_sheet(text: str, unit: str, score: Callable[[Collection[str]], int]) -> Sheet | None:
    """The header is the early line that scores highest, and no line of score 0 is one."""
    candidates = [
        (line, delimiter, [column_name(cell) for cell in _cells(header[: csv.field_size_limit()], delimiter)])
        for line, header in enumerate(text[: 2**20].split("\n")[:HEADER_WITHIN])
        for delimiter in DELIMITERS
    ]
    line, delimiter, names = max(candidates, key=lambda candidate: score(candidate[2]))
    if not score(names):
        return None
    check_row_count((text.count("\n") - HEADER_WITHIN) // _LINES_FOR_A_ROW)
    lines = re.findall(r".*\n|.+", text)
    if len(lines) - line - 1 > limits.FILE_ROWS:
        check_row_count(_filled_rows(lines[line + 1 :], delimiter))
    return Sheet(names, delimiter, lines, line + 1, unit)


def _rejoined(cells: list[str], delimiter: str) -> list[str]:
    """A shape such as [8, 64] that lacks its quotes falls into several cells, but its brackets tell which."""
    whole: list[str] = []
    start = depth = 0
    for end, cell in enumerate(cells, 1):
        depth += sum(map(cell.count, "[(")) - sum(map(cell.count, "])"))
        if depth <= 0:
            whole.append(delimiter.join(cells[start:end]))
            start, depth = end, 0
    return whole + cells[start:]


def _filled_rows(lines: list[str], delimiter: str) -> int:
    try:
        return sum(map(any, csv.reader(lines, delimiter=delimiter, skipinitialspace=True)))
    except csv.Error:
        return len(lines)


def _cells(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
