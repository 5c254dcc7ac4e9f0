"""In the app, a Python operator follows its file as a C++ one does. A program keeps what it loaded."""

import sys
import threading
from collections.abc import Sequence
from pathlib import Path

from tilescope.engine.loading import check_examples, loaded_files, read_python
from tilescope.model.declaration import Operator
from tilescope.model.registry import Listed, add, find_operator, is_current, name_key, own_listing, remove, watched
from tilescope.model.saves import FromFiles, Stamps, stamps_of
from tilescope.model.user_files import imported_by


class _File(FromFiles[dict[str, Operator]]):
    """A file, or a package, with its operators by name."""

    def __init__(self, path: Path, loaded: Sequence[Operator]) -> None:
        super().__init__(f"Loading {path.name}")
        self.path, self._names = path, list[str]()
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

    def _registered(self, declared: Sequence[Operator]) -> dict[str, Operator]:
        self._opened = {name_key(operator.name): operator for operator in declared}
        add({operator.name: _Entry(self, Listed.of(operator)) for operator in declared})
        gone = [name for name in self._names if name not in self._opened]
        new = [name for name in self._opened if name not in self._names]
        for name in gone:
            remove(name, new[0] if len(gone) == len(new) == 1 else None)
        self._names = list(self._opened)
        return self._opened


class _Entry:
    compiled = False

    def __init__(self, file: _File, listed: Listed) -> None:
        self._file, self.listed = file, listed

    @property
    def stamps(self) -> Stamps:
        return self._file.stamps

    def open(self) -> Operator:
        return self._file.open().get(name_key(self.listed.name)) or find_operator(self.listed.name)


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
