"""The folder in which builds are kept. An entry appears whole or not at all, so two builds at once are safe."""

import atexit
import hashlib
import json
import os
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import TypeVar

import platformdirs

from tilescope.base import limits
from tilescope.base.errors import Rejected

_IN_USE_SECONDS = 3600  # another process may hold the path of an entry that it used this lately
_MANIFEST = ".manifest.json"
_DIGESTED_BYTES = 2**24  # larger files are precompiled headers, of which the size must do
_unusable: set[Path] = set()
_T = TypeVar("_T")


def root() -> Path:
    chosen = os.environ.get("TILESCOPE_CACHE") or platformdirs.user_cache_dir("tilescope")
    folder = Path(chosen).expanduser().absolute() / "builds"
    return _spare_root() if folder in _unusable else folder


@cache
def _spare_root() -> Path:
    folder = tempfile.mkdtemp(prefix="tilescope-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


def somewhere_writable(write: Callable[[], _T]) -> _T:
    """If the cache is full or read-only, the work is done again in a folder that lasts as long as this process."""
    first = root()
    try:
        return write()
    except OSError:
        _unusable.add(first)
    try:
        return write()
    except OSError as error:
        raise Rejected(
            f"Tilescope can write its builds neither to {first} nor to a temporary folder ({error.strerror}). "
            "Free some space, or set TILESCOPE_CACHE to another folder."
        ) from error


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


def content_of(path: str | Path) -> str:
    """A file's digest, or nothing if it cannot be read."""
    try:
        stat = os.stat(path)
        just_saved = time.time() - stat.st_mtime < 2  # a coarse clock would hide a second save
        read = _read_digest.__wrapped__ if just_saved else _read_digest
        return read(str(path), stat.st_mtime_ns, stat.st_ctime_ns, stat.st_size)
    except OSError:
        return ""


@lru_cache(maxsize=8192)
def _read_digest(path: str, *stamp: int) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def find(name: str) -> Path | None:
    """An entry, which then counts as just used. One that a full disk or a power cut has damaged is removed."""
    entry = root() / name
    if not entry.is_dir():
        return None
    if _is_damaged(entry):
        _remove(entry)
        if entry.exists():
            _unusable.add(root())
        return None
    with suppress(OSError):
        os.utime(entry)
    return entry


def _fingerprint(file: Path) -> list[object]:
    n_bytes = file.stat().st_size
    return [n_bytes, content_of(file) if n_bytes <= _DIGESTED_BYTES else ""]


def _is_damaged(entry: Path) -> bool:
    if not (entry / _MANIFEST).exists():
        return False
    try:
        return any(_fingerprint(entry / name) != was for name, was in json.loads((entry / _MANIFEST).read_bytes()))
    except (OSError, ValueError):
        return True


def _remove(entry: Path) -> None:
    with suppress(OSError):  # another process may be doing so too
        shutil.rmtree(entry.rename(entry.with_name(f"old-{os.getpid()}-{entry.name}")))


@contextmanager
def drafting() -> Iterator[Path]:
    """An empty folder, to fill and then `publish`."""
    root().mkdir(parents=True, exist_ok=True)
    draft = Path(tempfile.mkdtemp(prefix="draft-", dir=root()))
    try:
        yield draft
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def publish(draft: Path, name: str) -> Path:
    entry = find(name) or draft.with_name(name)
    files = [(str(file.relative_to(draft)), _fingerprint(file)) for file in draft.rglob("*") if file.is_file()]
    (draft / _MANIFEST).write_text(json.dumps(files))
    try:
        draft.rename(entry)
    except OSError:
        if not entry.is_dir():  # otherwise another build of the same thing was quicker
            raise
    return entry


def folder_of(files: Mapping[str, str]) -> Path:
    """A folder that holds these texts, by their relative paths."""
    name = digest(sorted(files.items()))

    def write() -> Path:
        with drafting() as draft:
            for relative, text in files.items():
                (draft / relative).parent.mkdir(parents=True, exist_ok=True)
                (draft / relative).write_text(text, encoding="utf-8", errors="surrogateescape")
            return publish(draft, name)

    return find(name) or somewhere_writable(write)


def trim() -> None:
    """Remove the entries that were used longest ago, until the rest are within the limit."""
    entries = []
    for entry in root().iterdir():
        with suppress(OSError):  # another process may be trimming too
            n_bytes = sum(item.stat().st_size for item in os.scandir(entry))
            entries.append((entry.stat().st_mtime, n_bytes, entry))
    excess = sum(n_bytes for _, n_bytes, _ in entries) - limits.BUILD_CACHE_BYTES
    for used, n_bytes, entry in sorted(entries):
        if excess <= 0 or time.time() - used < _IN_USE_SECONDS:
            break
        _remove(entry)
        excess -= n_bytes
