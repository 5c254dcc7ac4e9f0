"""In the app, a Python operator follows its file as a C++ one does. A program keeps what it loaded."""

import sys
import threading
from collections.abc import Sequence
from pathlib import Path

from tilescope.engine.loading import check_examples, loaded_files, read_python
from tilescope.model.declaration import Operator
from tilescope.model.operator_files import OperatorFiles
from tilescope.model.registry import is_current, own_listing, watched
from tilescope.model.saves import Stamps, stamps_of
from tilescope.model.user_files import imported_by


class _File(OperatorFiles):
    """A file, or a package, with its operators by name."""

    def __init__(self, path: Path, loaded: Sequence[Operator]) -> None:
        super().__init__(f"Loading {path.name}")
        self.path = path
        self._watch([*self._files(), *imported_by(path)])
        self._opened = self._registered(loaded)

    def _files(self) -> list[Path]:
        return sorted(self.path.rglob("*.py")) if self.path.is_dir() else [self.path]

    def _make(self) -> dict[str, Operator]:
        self._watch([*self._files(), *([self.path / "__init__.py"] if self.path.is_dir() else [])])
        try:
            declared = read_python(self.path, self._watch)
        finally:
            self._watch(imported_by(self.path))
        opened = self._registered(declared)  # first, since a case finds its operator by name
        try:
            check_examples(declared)
        finally:
            self._opened = None
        return opened


def follow_saves() -> None:
    """From now on, finding a loaded operator gives it as its file then stands."""
    sys.dont_write_bytecode = True  # a package's cached bytecode would miss a second edit within the second
    for path, declared in loaded_files.items():
        _File(path, [operator for operator in declared if is_current(operator)])


class _Saves:
    def __init__(self) -> None:
        self._seen: Stamps = {}
        self._count, self._lock = 0, threading.Lock()

    def so_far(self) -> int:
        """A number that grows whenever a file of an opened operator has changed since it was last asked for."""
        with self._lock:
            opened = {path: stamp for listed in own_listing() for path, stamp in watched(listed.name).items()}
            before = {**opened, **self._seen}
            self._seen = stamps_of(before)
            self._count += self._seen != before
            return self._count


saves_so_far = _Saves().so_far
