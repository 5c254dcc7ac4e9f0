"""Runs a user's Python file afresh, with the modules of their own that it imports."""

import ast
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib import invalidate_caches
from importlib.machinery import PathFinder
from pathlib import Path

from tilescope.base import blame, limits
from tilescope.base.errors import OperatorError
from tilescope.model.saves import Stamps, any_saved, stamps_of

_LIBRARIES = (Path(sysconfig.get_path("stdlib")), Path(__file__).parents[1])
_imported: dict[Path, Stamps] = {}  # by the file that was run


@contextmanager
def running(path: Path) -> Iterator[None]:
    """Its mistakes become messages. Python would keep the modules that it imports as they first were."""
    blame.operator_paths.add(path)
    for stamps in filter(any_saved, list(_imported.values())):
        _forget(stamps)
    was_unwritten, sys.dont_write_bytecode = sys.dont_write_bytecode, True  # which would miss an edit within a second
    try:
        with blame.ending(path, limits.LOADING_SECONDS):
            yield
    except OperatorError:
        raise
    except blame.MISTAKES as error:
        raise blame.blamed(error, str(path)) from error
    finally:
        sys.dont_write_bytecode = was_unwritten
        _imported[path] = stamps_of(_modules_reached(path))


def imported_by(path: Path) -> list[Path]:
    """As of its last run."""
    return [*map(Path, _imported.get(path, ()))]


def _forget(stamps: Stamps) -> None:
    """All go, since those that are unchanged may hold parts of the one that is."""
    for name, module in list(sys.modules.items()):
        if name != "__main__" and getattr(module, "__dict__", {}).get("__file__") in stamps:
            del sys.modules[name]
    for path in [path for path, others in _imported.items() if others is stamps]:
        del _imported[path]
    invalidate_caches()


def _modules_reached(path: Path) -> list[Path]:
    """Read from the text, since a function may import only when it is called."""
    reached = sorted(path.rglob("*.py")) if path.is_dir() else [path]
    own = len(reached)
    for file in reached:  # which grows as it goes
        for name, folders in _imports(file):
            reached += [found for found in _files_of(name, folders) if found not in reached]
    return reached[own:]


def _imports(file: Path) -> Iterator[tuple[str, list[str] | None]]:
    """Each dotted name, with the folder that it is relative to."""
    with suppress(OSError, SyntaxError, ValueError, IndexError):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                yield from ((alias.name, None) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                folders = [str(file.parents[node.level - 1])] if node.level else None
                yield from ((f"{node.module or ''}.{alias.name}".lstrip("."), folders) for alias in node.names)


def _files_of(name: str, folders: list[str] | None) -> Iterator[Path]:
    for part in name.split("."):
        loaded = None if folders else getattr(sys.modules.get(part), "__spec__", None)
        if not (spec := loaded or PathFinder.find_spec(part, folders)):
            return
        if spec.origin:
            if not spec.origin.endswith(".py") or _is_a_library(Path(spec.origin)):
                return
            yield Path(spec.origin)
        if not (folders := list(spec.submodule_search_locations or ())):
            return


def _is_a_library(file: Path) -> bool:
    if any(map(file.is_relative_to, _LIBRARIES)) or not {"site-packages", "dist-packages"}.isdisjoint(file.parts):
        return True
    return any(file.relative_to(top).parts[0] in _installed_in(top) for top in file.parents if str(top) in sys.path)


@cache
def _installed_in(folder: Path) -> frozenset[str]:
    """The packages that `pip install --target` has put there. To follow PyTorch's imports would take minutes."""
    records = (record.read_text(errors="replace") for record in folder.glob("*.dist-info/RECORD"))
    return frozenset(line.partition(",")[0].partition("/")[0] for record in records for line in record.splitlines())
