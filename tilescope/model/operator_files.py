"""Files that declare several operators, which may be others after each save."""

from collections.abc import Sequence

from tilescope.model.declaration import Operator
from tilescope.model.registry import Listed, add, find_operator, name_key, remove
from tilescope.model.saves import FromFiles, Stamps


class OperatorFiles(FromFiles[dict[str, Operator]]):
    compiled = False

    def __init__(self, task: str) -> None:
        super().__init__(task)
        self.entries: dict[str, FileOperator] = {}

    def _registered(self, declared: Sequence[Operator]) -> dict[str, Operator]:
        """If one name gives way to another, an open page follows it."""
        self._opened = {name_key(operator.name): operator for operator in declared}
        gone = [name for name in self.entries if name not in self._opened]
        new = [name for name in self._opened if name not in self.entries]
        self.entries = {name: FileOperator(self, Listed.of(operator)) for name, operator in self._opened.items()}
        add(self.entries)
        for name in gone:
            remove(name, new[0] if len(gone) == len(new) == 1 else None)
        return self._opened


class FileOperator:
    def __init__(self, files: OperatorFiles, listed: Listed) -> None:
        self._files, self.listed, self.compiled = files, listed, files.compiled

    @property
    def stamps(self) -> Stamps:
        return self._files.stamps

    def open(self) -> Operator:
        return self._files.open().get(name_key(self.listed.name)) or find_operator(self.listed.name)
