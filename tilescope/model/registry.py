"""Finds operators: the built-in ones in ops/, and users' own files, loaded in the same way."""

import difflib
import importlib.util
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from functools import lru_cache
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType
from typing import NamedTuple, Protocol

from tilescope.base import blame, words
from tilescope.base.errors import BadInput, OperatorError
from tilescope.model import user_files
from tilescope.model.declaration import Operator
from tilescope.model.saves import Stamps

_HERE = Path(__file__).resolve().parents[1]
APP_ROOT = _HERE / "_app" if (_HERE / "_app").is_dir() else _HERE.parent


class Listed(NamedTuple):
    """What a picker shows of an operator."""

    name: str
    label: str
    group: str
    rank: int

    @classmethod
    def of(cls, operator: Operator) -> "Listed":
        return cls(operator.name, operator.label, operator.group, operator.rank)


class OnDemand(Protocol):
    """An operator that follows its files."""

    listed: Listed
    compiled: bool  # then nothing but its name is known until it is opened

    @property
    def stamps(self) -> Stamps:
        """Of its files, when it was last opened."""

    def open(self) -> Operator:
        """As its files now stand: after a save it is a new Operator. Raises OperatorError."""


_built_in: dict[str, Operator] = {}
_own: dict[str, Operator | OnDemand] = {}
_renamed: dict[str, str] = {}  # so that an open page follows its operator to a new name
_loading = threading.RLock()  # browser tabs start on threads of their own


class _Opening(Mapping[str, Operator]):
    """Compiles an operator only when it is looked up. Its values and items leave out those that do not compile."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = names

    def __getitem__(self, name: str) -> Operator:
        if name not in self:
            raise KeyError(name)
        return find_operator(name)

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def items(self) -> Iterator[tuple[str, Operator]]:  # type: ignore[override]
        for name in self._names:
            with suppress(OperatorError):
                yield name, self[name]

    def values(self) -> Iterator[Operator]:  # type: ignore[override]
        return (operator for _, operator in self.items())


def listing() -> list[Listed]:
    """Every operator in the picker's order, with nothing compiled."""
    unshadowed = [operator for key, operator in _built_ins().items() if key not in _own]
    listed = [
        Listed.of(entry) if isinstance(entry, Operator) else entry.listed for entry in (*unshadowed, *_own.values())
    ]
    return sorted(listed, key=lambda item: item.rank)


def own_listing() -> list[Listed]:
    """The users' operators among them."""
    return [listed for listed in listing() if name_key(listed.name) in _own]


def operators() -> Mapping[str, Operator]:
    """Every operator by name, in the picker's order."""
    names = [item.name for item in listing()]
    all_open = all(isinstance(entry, Operator) for entry in list(_own.values()))
    return {name: find_operator(name) for name in names} if all_open else _Opening(names)


def python_operators() -> list[Operator]:
    """Those that need no compiling, the built-in ones first."""
    own = _Opening([name for name in list(_own) if not is_compiled(name)])
    return [*_built_ins().values(), *own.values()]


def find_operator(name: object) -> Operator:
    """One that is not listed, such as a single launch of a program, stands for itself."""
    if isinstance(name, Operator):
        return name
    key = name_key(str(name))
    if entry := _own.get(key) or _built_ins().get(key) or _own.get(_renamed.get(key, "")):
        return entry if isinstance(entry, Operator) else entry.open()
    close = difflib.get_close_matches(str(name)[:60].lower(), operators(), n=2)
    advice = f"Did you mean {words.listed(close, 'or')}?" if close else "`tilescope ops` lists those that it has."
    raise BadInput(f"Tilescope has no operator {words.quoted(name)}. {advice}", "op")


def is_compiled(name: str) -> bool:
    entry = _own.get(name_key(name))
    return not isinstance(entry, Operator | None) and entry.compiled


def watched(name: str) -> Stamps:
    """The files that an operator follows, as they were when it was last opened."""
    entry = _own.get(name_key(name))
    return {} if isinstance(entry, Operator | None) else entry.stamps


def is_current(operator: Operator) -> bool:
    """Whether no later file has taken this user's operator's name."""
    return _own.get(name_key(operator.name)) is operator


def is_built_in(operator: Operator) -> bool:
    """Whether this is a built-in operator, which the recorded cases vouch for, and not a user's in its place."""
    return _built_ins().get(name_key(operator.name)) is operator


def add(declared: Mapping[str, Operator | OnDemand]) -> None:
    _own.update({name_key(name): entry for name, entry in declared.items()})


def remove(name: str, successor: str | None = None) -> None:
    """Take a user's operator off the list. Its name then finds the `successor`."""
    _own.pop(name_key(name), None)
    if successor:
        for former in [name_key(name), *(old for old, new in _renamed.items() if new == name_key(name))]:
            _renamed[former] = name_key(successor)


@contextmanager
def adding(declared: Mapping[str, Operator | OnDemand]) -> Iterator[None]:
    """Add users' operators by name, and take them back if the block refuses them."""
    before = dict(_own)
    add(declared)
    try:
        yield
    except OperatorError:
        _own.clear()
        _own.update(before)
        raise


@lru_cache(maxsize=256)
def name_key(name: str) -> str:
    return name.strip().lower().replace("_", "").replace("-", "").replace(" ", "")


def _built_ins() -> dict[str, Operator]:
    if _built_in:
        return _built_in
    with _loading:
        if not _built_in:
            paths = [*(APP_ROOT / "ops").glob("[a-z]*.py"), *(p.parent for p in APP_ROOT.glob("ops/*/__init__.py"))]
            _built_in.update({name_key(op.name): op for path in sorted(paths) for op in run_file(path, is_users=False)})
    return _built_in


class _Uncached(SourceFileLoader):
    """Cached bytecode would miss an edit made within the second, and would litter the user's folder."""

    def get_code(self, fullname: str) -> CodeType:
        return self.source_to_code(self.get_data(self.path), self.path)


def run_file(path: Path, is_users: bool = True) -> list[Operator]:
    source = path / "__init__.py" if path.is_dir() else path
    stem = path.stem.replace(".", "_")
    spec = importlib.util.spec_from_file_location(
        f"tilescope_ops_{stem}" if is_users else f"tilescope.ops_{stem}", source
    )
    if not source.exists():
        raise OperatorError(f"There is no file {source}. `tilescope new NAME` writes one.")
    if not source.is_file() or spec is None or spec.loader is None:
        raise OperatorError(f"{path} is not a Python file.")
    blame.operator_paths.add(path)
    for part in [name for name in list(sys.modules) if name.startswith(f"{spec.name}.")]:
        del sys.modules[part]  # a package's other files may have changed too
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    with user_files.running(path) if is_users else nullcontext():
        (_Uncached(spec.name, str(source)) if is_users else spec.loader).exec_module(module)
    values = [item for value in vars(module).values() for item in (value if isinstance(value, list) else [value])]
    return list(dict.fromkeys(value for value in values if isinstance(value, Operator)))
