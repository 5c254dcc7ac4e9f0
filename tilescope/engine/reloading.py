"""In the app, a Python operator follows its file as a C++ one does. A program keeps what it loaded."""

import sys
from collections.abc import Sequence
from pathlib import Path

from tilescope.base import words
from tilescope.base.errors import OperatorError
from tilescope.engine.loading import check_examples, loaded_files, read_python
from tilescope.model.declaration import Operator
from tilescope.model.registry import Listed, add, is_current, name_key
from tilescope.model.saves import FromFiles, Stamps


class _File(FromFiles[dict[str, Operator]]):
    """A file, or a package, with its operators by name."""

    def __init__(self, path: Path, loaded: Sequence[Operator]) -> None:
        super().__init__(f"Loading {path.name}")
        self.path = path
        self._watch(self._files())
        self._opened = self._registered(loaded)

    def _files(self) -> list[Path]:
        return sorted(self.path.rglob("*.py")) if self.path.is_dir() else [self.path]

    def _make(self) -> dict[str, Operator]:
        self._watch([*self._files(), *([self.path / "__init__.py"] if self.path.is_dir() else [])])
        declared = read_python(self.path)
        opened = self._registered(declared)  # first, since a case finds its operator by name
        try:
            check_examples(declared)
        finally:
            self._opened = None
        return opened

    def _registered(self, declared: Sequence[Operator]) -> dict[str, Operator]:
        self._opened = {name_key(operator.name): operator for operator in declared}
        add({operator.name: _Entry(self, Listed.of(operator)) for operator in declared})
        return self._opened


class _Entry:
    compiled = False

    def __init__(self, file: _File, listed: Listed) -> None:
        self._file, self.listed = file, listed

    @property
    def stamps(self) -> Stamps:
        return self._file.stamps

    def open(self) -> Operator:
        declared = self._file.open()
        if operator := declared.get(name_key(self.listed.name)):
            return operator
        names = words.listed(operator.name for operator in declared.values())
        raise OperatorError(f"{self._file.path} no longer declares {self.listed.name}. It declares {names}.")


def follow_saves() -> None:
    """From now on, finding a loaded operator gives it as its file then stands."""
    sys.dont_write_bytecode = True  # a package's cached bytecode would miss a second edit within the second
    for path, declared in loaded_files.items():
        _File(path, [operator for operator in declared if is_current(operator)])
