"""Turns an exception inside an operator's code into a message with its file and line."""

import inspect
import os
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path

from tilescope.base import limits
from tilescope.base.errors import OperatorError, Rejected
from tilescope.base.stalls import Deadline, Stalled

operator_paths: set[Path] = set()
MISTAKES = (Exception, SystemExit)  # sys.exit in an operator must not end the app or a file of cases

# Python's words for the commonest mistakes, and what they mean in an operator.
_HINTS = {
    "truth value of an": "Indices are arrays of many tiles: use np.minimum for min, and np.where or when= for if.",
    "converted to Python scalars": "Indices are arrays of many tiles, so int() does not apply.",
    "converted to a scalar index": "Indices are arrays of many tiles: index np.array(a_list), not the list.",
    "cannot be interpreted as an integer": "Divide with // or ceil_div, not /.",
    "'Launch' object has no attribute": "If this is one core's program, put @plain_kernel above its def.",
    "no attribute 'buffers'": "A kernel returns Program(buffers, loops, tile).",
    "'int' object is not iterable": "loops(core) gives a list of ranges, and a shape is a tuple.",
    "KeyError": "Check that the tiling sets this field, or that the operator declares this input or attribute.",
    "'Operand'": "Loaded data has no values yet: compute in the function that io.store is given.",
    "broadcast": "A store's function gets [tiles, length] arrays, and returns one; a sum needs keepdims=True.",
}


def blamed(error: BaseException, fallback: str, hints: Mapping[str, str] = _HINTS) -> OperatorError:
    refusal = OperatorError(f"{_place_of_error(error) or fallback}: {explained(error, hints)}")
    refusal.__cause__ = error
    return refusal


def _place_of_error(error: BaseException) -> str | None:
    places = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
    if isinstance(error, SyntaxError) and error.filename:
        places.append((error.filename, error.lineno))
    ours = [place for place in places if _is_operators(place[0])]
    return "{}, line {}".format(*ours[-1]) if ours else None


def explained(error: BaseException, hints: Mapping[str, str] = _HINTS) -> str:
    if isinstance(error, SystemExit):
        return "the operator calls sys.exit. To refuse a case, raise Rejected."
    if isinstance(error, Rejected):
        return str(error)
    what = f"{type(error).__name__}: {error.msg if isinstance(error, SyntaxError) else error}"
    return next((f"{what.rstrip('. ')}. {hint}" for sign, hint in hints.items() if sign in what), what)


def place_of(function: object) -> str:
    """Where a function begins, for a mistake that shows only after it has returned."""
    code = getattr(function, "__code__", None)
    return f"{code.co_filename}, line {code.co_firstlineno}" if code else str(function)


def place_of_caller() -> str:
    """The line of an operator's file that is running now."""
    for frame, line in traceback.walk_stack(inspect.currentframe()):
        if _is_operators(frame.f_code.co_filename):
            return f"{frame.f_code.co_filename}, line {line}"
    return "An operator"


def folder_of_caller() -> Path | None:
    """The folder that `source_of` counts from, for the operator's file that is running now."""
    for frame, _ in traceback.walk_stack(inspect.currentframe()):
        if source := source_of(frame.f_code.co_filename):
            return Path(frame.f_code.co_filename).parents[source.count("/")]
    return None


@lru_cache(maxsize=1024)
def source_of(filename: str) -> str:
    """A file's path from its operator's folder, or nothing if it is no operator's."""
    file = Path(filename)
    for path in operator_paths:
        if file.is_relative_to(path):
            return file.name if file == path else file.relative_to(path).as_posix()
    return ""


def source_line_of(function: object) -> str | None:
    """Where an operator's function begins, as a finding gives it."""
    code = getattr(function, "__code__", None)
    return f"{file}:{code.co_firstlineno}" if code and (file := source_of(code.co_filename)) else None


def _is_operators(filename: str) -> bool:
    return any(Path(filename).is_relative_to(path) for path in operator_paths)


@contextmanager
def blaming(function: object, seconds: float = limits.FUNCTION_SECONDS) -> Iterator[None]:
    try:
        with ending(function, seconds):
            yield
    except Rejected:
        raise
    except MISTAKES as error:
        raise blamed(error, place_of(function)) from error


@contextmanager
def ending(function: object, seconds: float = limits.FUNCTION_SECONDS) -> Iterator[None]:
    """Stops an endless loop. Tilescope's own functions have no deadline, since they may wait for a compiler."""
    if str(getattr(getattr(function, "func", function), "__module__", "")).startswith("tilescope."):
        yield
        return
    with suppress(KeyError, ValueError):
        seconds = float(os.environ["TILESCOPE_PYTHON_SECONDS"])
    try:
        with Deadline(seconds):
            yield
    except Stalled as error:
        raise OperatorError(
            f"{_place_of_error(error) or place_of(function)}: the code has not ended after {seconds:.3g} s of CPU "
            "time, and is stopped at this line. Check that its loop can end. "
            "If it is only slow, set TILESCOPE_PYTHON_SECONDS to allow more."
        ) from None
