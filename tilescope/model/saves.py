"""An operator that is made from files, and made again when one of them is saved."""

import os
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Generic, TypeVar

from tilescope.base import progress
from tilescope.base.errors import OperatorError

Stamps = Mapping[str, tuple[int, ...] | None]  # of each path; None where there is no such file
Watch = Callable[[Iterable[Path]], None]  # is told of files before they are read
_T = TypeVar("_T")


def stamps_of(paths: Iterable[str | Path]) -> Stamps:
    return {str(path): _stamp(path) for path in paths}


def any_saved(stamps: Stamps) -> bool:
    return any(_stamp(path) != stamp for path, stamp in stamps.items())


def _stamp(path: str | Path) -> tuple[int, ...] | None:
    try:
        stat = os.stat(path)
    except OSError:
        return None
    return stat.st_mtime_ns, stat.st_ctime_ns, stat.st_size, stat.st_ino  # `cp -p` and rsync put mtime back


class FromFiles(ABC, Generic[_T]):
    def __init__(self, task: str) -> None:
        self.stamps: Stamps = {}
        self._task = task
        self._opened: _T | OperatorError | None = None
        self._lock = threading.RLock()

    @abstractmethod
    def _make(self) -> _T:
        """Calls `_watch` before it reads a file, so that a save meanwhile is not missed."""

    def _watch(self, paths: Iterable[Path]) -> None:
        self.stamps = {**stamps_of(paths), **self.stamps}

    def _prepare(self) -> None:
        """What this raises is not kept."""

    def open(self) -> _T:
        """A failure is kept too, until a save, so that a broken operator costs nothing to ask for again."""
        while not self._lock.acquire(timeout=0.1):
            progress.report(self._task, 0.5)
        try:
            if self._opened is None or any_saved(self.stamps):
                self._prepare()
                self._opened, self.stamps = None, {}
                try:
                    self._opened = self._make()
                except OperatorError as error:
                    self._opened = error
            if isinstance(self._opened, OperatorError):
                raise self._opened.with_traceback(None)
            return self._opened
        finally:
            self._lock.release()
