"""Output that survives what it is sent to: a code page that lacks our signs, Windows line ends, a closed pipe."""

import codecs
import io
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout
from typing import Any, TextIO

from tilescope.formats.tables import to_csv

_STAND_INS = {
    "µ": "u",
    "×": "x",
    "·": "-",
    "−": "-",
    "–": "-",
    "…": "...",
    "→": "->",
    "←": "<-",
    "√": "sqrt",
    "≤": "<=",
    "≥": ">=",
    "≠": "!=",
    "≈": "~",
    "±": "+-",
    "²": "^2",
    "✎": "edit",
    "✓": "ok",
    "✖": "x",
}
_HANDLER = "tilescope.stand_in"


def _stand_in(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    sign = error.object[error.start]
    return _STAND_INS.get(sign) or sign.encode("ascii", "backslashreplace").decode(), error.start + 1


codecs.register_error(_HANDLER, _stand_in)


class _OutlastingReader:
    """Goes on when a reader such as `head` has left, so that the exit status is still that of the whole work."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        with self._discarding_if_closed():
            self._stream.write(text)
        return len(text)

    def flush(self) -> None:
        with self._discarding_if_closed():
            self._stream.flush()

    @contextmanager
    def _discarding_if_closed(self) -> Iterator[None]:
        try:
            yield
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), self._stream.fileno())


@contextmanager
def prepared() -> Iterator[None]:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors=_HANDLER)
    with redirect_stdout(_OutlastingReader(sys.stdout)) as out:
        try:
            yield
        finally:
            out.flush()


def print_csv(rows: Sequence[Mapping[str, object]]) -> None:
    """CSV has its own CR LF, to which Windows would add a second CR."""
    if reconfigure := getattr(sys.stdout, "reconfigure", None):
        reconfigure(newline="")
    sys.stdout.write(to_csv(rows))
