"""A hunt in each of several operators. One that cannot be checked is a row that says why."""

import os
import threading
from collections.abc import Generator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, Literal, NamedTuple

from tilescope.base import progress
from tilescope.base.errors import BadInput, Lacking, OperatorError, Rejected
from tilescope.model.diagnostics import ExitStatus
from tilescope.model.registry import find_operator, is_compiled, name_key
from tilescope.model.status import Outcome
from tilescope.search.hunt import hunting
from tilescope.search.hunt.finds import Hunt

Status = Literal["faults", "no fault found", "needs a case", "not checked", "unsupported", "does not build", "not run"]
_FEW = 10  # operators, each of which gets a whole hunt
_BRIEF = {"tries": 200, "seconds": 15}
_MOST_AT_ONCE = 4  # each keeps three worker processes
_OPTIONS = ("seed", "tries", "seconds", "max_elements", "max_axis", "soc", "cores", "ub_bytes")


class OperatorHunt(NamedTuple):
    op: str
    status: Status
    hunt: Hunt | None = None
    problem: Rejected | None = None

    @property
    def outcome(self) -> Outcome:
        """One that was not run went unchecked, whatever the others gave."""
        if self.hunt:
            return self.hunt.status
        return self.problem if isinstance(self.problem, OperatorError) else ExitStatus.UNCHECKED


class _Stopped(BaseException):
    pass


def hunt_each(names: Sequence[str], options: Mapping[str, Any]) -> Generator[OperatorHunt, None, None]:
    """In order. `seconds` and `tries` are for each operator, and `attrs` for those that have them."""
    options = (_BRIEF if len(names) > _FEW else {}) | dict(options)
    # Compilers and kernels run in other processes, so threads are enough. Python operators would only share one core.
    at_once = min(_MOST_AT_ONCE, os.cpu_count() or 1) if all(map(is_compiled, names)) else 1
    stop = threading.Event()

    def listener(task: str, done: float) -> None:
        if stop.is_set():
            raise _Stopped

    def work(name: str) -> OperatorHunt:
        with progress.listening(listener):
            return _row(name, options)

    with ThreadPoolExecutor(at_once) as pool:
        try:
            for number, future in enumerate([pool.submit(work, name) for name in names]):
                while not wait([future], timeout=0.1).done:
                    progress.report(f"Hunting in {names[number]}", number / len(names))
                yield future.result()
        finally:
            stop.set()
            pool.shutdown(cancel_futures=True)


def _row(name: str, options: Mapping[str, Any]) -> OperatorHunt:
    try:
        declared = {name_key(attr.name) for attr in find_operator(name).attrs}
        attrs = {attr: value for attr, value in options.get("attrs", {}).items() if name_key(attr) in declared}
        found = hunting.hunt(name, **{**options, "attrs": attrs})
    except Lacking as problem:
        return OperatorHunt(name, "unsupported", problem=problem)
    except OperatorError as problem:
        return OperatorHunt(name, "does not build", problem=problem)
    except Rejected as problem:
        if isinstance(problem, BadInput) and problem.field in _OPTIONS:
            raise
        return OperatorHunt(name, "not run", problem=problem)
    if found.faults or found.doubts:
        return OperatorHunt(name, "faults" if found.faults else "needs a case", found)
    return OperatorHunt(name, "no fault found" if found.status is ExitStatus.PASSED else "not checked", found)
