"""Builds a kernel without the code that uses what Tilescope lacks, so that only a run which reaches it is refused.

A kernel file serves every key, and may hold a launcher for the host too. The preprocessor drops what is for other
chips, and the compiler says what else it cannot build. Such a statement gives way to a call of `Lacks`, and such a
declaration is dropped, with whatever uses it.
"""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tilescope.base.errors import Lacking
from tilescope.cpp.build import diagnosis
from tilescope.cpp.build.scopes import Structure
from tilescope.cpp.build.toolchain import CompileError

_ROUNDS = 8
_TRIAL = "tilescope-trial"  # the compiler's name for the text, so that its lines and columns are those of the text
_MARKER = re.compile(r'# (\d+) "(.*)"[ \d]*')
_IN_TRIAL = re.compile(rf"{_TRIAL}:(\d+):(?:(\d+):)?")
_GUARD = re.compile(r"\s*(?:else\b|case\b.*?[^:]:(?!:)|default\s*:|if\s*(?:constexpr\s*)?(?P<condition>\())")
_ACCESS = re.compile(r"\s*(?:public|protected|private)\s*:")


class _Cut(NamedTuple):
    start: int
    end: int
    is_statement: bool


def pruned(preprocessed: str, folder: Path, entry: str, compile_text: Callable[[str], object]) -> str | None:
    """The text without what Tilescope lacks. None if the rest cannot be built, or if no run could avoid the gap."""
    unit, dropped = _Unit(preprocessed), dict[str, Lacking]()
    for _ in range(_ROUNDS):
        try:
            compile_text(unit.trial())
        except CompileError as error:
            output = str(error)
        else:
            return unit.with_places()
        cuts: dict[_Cut, Lacking] = {}
        for told in diagnosis.errors_in(output):
            position = unit.position_in(told)
            if position is not None and any(cut.start <= position <= cut.end for cut in cuts):
                continue  # it follows from an error before it
            gap = dropped.get(diagnosis.unknown_name(told)) or diagnosis.explain(
                CompileError(unit.placed(told)), folder
            )
            if isinstance(gap, Lacking) and position is not None and (cut := unit.cut_at(position, entry)):
                cuts[cut] = gap
                dropped |= {} if cut.is_statement else dict.fromkeys(unit.declared_in(cut), gap)
            elif not cuts:
                return None
        unit.cut_out(cuts, folder)
    return None


class _Unit:
    """Preprocessed C++, with the file and line from which each line came."""

    def __init__(self, preprocessed: str) -> None:
        self._places: list[tuple[str, int]] = []
        lines, file, number = [], "", 0
        for line in preprocessed.split("\n"):
            if marker := _MARKER.fullmatch(line):
                file, number = marker[2], int(marker[1])
                continue
            if line.strip() and "pch_preprocess" not in line:
                lines.append(line.replace("\t", " "))
                self._places.append((file, number))
            number += 1
        self._set("\n".join(lines))

    def _set(self, text: str) -> None:
        self._text = text
        self._line_starts = [0, *(found.end() for found in re.finditer("\n", text))]
        structure = Structure(text)
        self._code, self._scopes, self._ends = structure.code, structure.scopes, structure.ends

    def trial(self) -> str:
        return f'#line 1 "{_TRIAL}"\n{self._text}\n'

    def with_places(self) -> str:
        lines = zip(self._places, self._text.split("\n"), strict=True)
        return "".join(f'#line {max(number, 1)} "{file}"\n{line}\n' for (file, number), line in lines)

    def placed(self, told: str) -> str:
        """The compiler's words about the trial, with the places of the user's files."""

        def place(found: re.Match[str]) -> str:
            file, number = self._places[min(int(found[1]), len(self._places)) - 1]
            return f"{file}:{number}:{found[2] or 1}:"

        return _IN_TRIAL.sub(place, told)

    def position_in(self, told: str) -> int | None:
        """Of the error, or of the line that led to it if it lies in a stand-in."""
        found = next(filter(None, map(_IN_TRIAL.match, diagnosis.lines_to_blame(told))), None)
        with suppress(IndexError):
            return self._line_starts[int(found[1]) - 1] + int(found[2] or 1) - 1 if found else None
        return None

    def cut_at(self, position: int, entry: str) -> _Cut | None:
        """The least that can go without changing what the rest does. None if that is all of the entry."""
        around = [scope for scope in self._scopes if scope.start <= position <= scope.end]  # the innermost first
        scope = around[0]
        start = max([scope.start, *(end for end in self._ends[scope.start] if end <= position)])
        end = next((end for end in self._ends[scope.start] if end > position), scope.end)
        if scope.kind in ("block", "switch"):
            body = self._after_guards(start)
            if start < body <= position and self._code[end - 1] == ";":
                return _Cut(body, end, True)
            scope = next(scope for scope in around if scope.kind == "block")  # a switch would jump over the call
            is_entry = re.search(rf"\bvoid\s+(?:tilescope_entry|{entry})\s*\(", self._code[scope.head : scope.start])
            return None if is_entry else _Cut(scope.start, scope.end, True)
        if scope.kind == "class" and "(" not in self._code[start:end]:  # without a field, the others would move
            return self.cut_at(scope.start - 1, entry)
        label = _ACCESS.match(self._code, start)
        return _Cut(label.end() if label else start, end, False)

    def _after_guards(self, start: int) -> int:
        """Where the statement proper begins, in `else if (...) statement;`."""
        while guard := _GUARD.match(self._code, start):
            start = guard.end()
            depth = 1 if guard["condition"] else 0
            while depth and start < len(self._code):
                depth += {"(": 1, ")": -1}.get(self._code[start], 0)
                start += 1
        return start

    def declared_in(self, cut: _Cut) -> list[str]:
        """The names in a declaration's head, of which one is its own."""
        return re.findall(r"[A-Za-z_]\w*", self._code[cut.start : cut.end].partition("{")[0])

    def cut_out(self, cuts: dict[_Cut, Lacking], folder: Path) -> None:
        text, reached = self._text, len(self._text)
        outermost = [a for a in cuts if not any(a != b and b.start <= a.start and a.end <= b.end for b in cuts)]
        for cut in sorted(outermost, reverse=True):
            if cut.end <= reached:
                instead = _refusal(cuts[cut], folder) if cut.is_statement else ""
                text = text[: cut.start] + instead + "\n" * text.count("\n", cut.start, cut.end) + text[cut.end :]
                reached = cut.start
        self._set(text)


def _refusal(gap: Lacking, folder: Path) -> str:
    file, _, line = gap.place.rpartition(":")
    site = f"::tilescope::Site({json.dumps(str(folder / file), ensure_ascii=False)}, {line if file else 0})"
    return f" ::tilescope::Lacks({{{site}, {json.dumps(gap.named)}}}, {json.dumps(gap.what)}); "
