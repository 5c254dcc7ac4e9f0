"""A CSV as Excel saves it or a person types it: any delimiter, a title above the header, empty rows."""

import csv
import io
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from tilescope.base.errors import BadInput

DELIMITERS = ",;\t|"
HEADER_WITHIN = 50  # lines


class Row(NamedTuple):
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

    def rows(self) -> Iterator[Row]:
        columns = {name: index for index, name in reversed(list(enumerate(self.names)))}
        named = max(index for index, name in enumerate(self.names) if name) + 1
        # A spare blank cell is harmless if every row has one. In one row alone, a shape may have pushed it there.
        width = max(len(self.names), min((len(cells) for _, cells, _ in islice(self._records(), 20)), default=0))
        for line, cells, problem in self._records():
            if column_name(cells[0]) == self.names[0] and [*map(column_name, cells)] == self.names:
                continue  # files joined end to end repeat their header
            if not problem and (len(cells) > width or "".join(cells[named:]).strip()):
                problem = f'The row has {len(cells)} cells for {named} columns. Put a shape in quotes: "8,64".'
            yield Row(f"Line {line + 1:,}", cells, columns, problem)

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


def find_sheet(text: str, is_header: Callable[[Collection[str]], bool]) -> Sheet | None:
    for line, header in enumerate(islice(io.StringIO(text[: 2**20], newline=None), HEADER_WITHIN)):
        for delimiter in DELIMITERS:
            names = [column_name(cell) for cell in _cells(header[: csv.field_size_limit()], delimiter)]
            if is_header(names):
                return Sheet(names, delimiter, io.StringIO(text, newline=None).readlines(), line + 1)
    return None


def column_name(cell: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", cell.lower()))


def _cells(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
