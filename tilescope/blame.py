"""Turns an exception inside an operator's code into a message with its file and line."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tilescope.errors import OperatorError, Rejected

operator_paths: set[Path] = set()


def blamed(error: Exception, fallback: str) -> OperatorError:
    places = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
    if isinstance(error, SyntaxError) and error.filename:
        places.append((error.filename, error.lineno))
    ours = [place for place in places if any(Path(place[0]).is_relative_to(path) for path in operator_paths)]
    where = "{}, line {}".format(*ours[-1]) if ours else fallback
    what = error.msg if isinstance(error, SyntaxError) else error
    refusal = OperatorError(f"{where}: {type(error).__name__}: {what}")
    refusal.__cause__ = error
    return refusal


def place_of(function: object) -> str:
    """Where a function begins, for a mistake that shows only after it has returned."""
    code = getattr(function, "__code__", None)
    return f"{code.co_filename}, line {code.co_firstlineno}" if code else repr(function)


@contextmanager
def blaming(function: object) -> Iterator[None]:
    try:
        yield
    except Rejected:
        raise
    except Exception as error:
        raise blamed(error, place_of(function)) from error
