"""A copy of a program's folder to run it in, so that whatever it writes harms no file."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tilescope.base import limits

_NEVER_READ = ("CMakeFiles", "__pycache__", "node_modules", "venv")


@contextmanager
def scratch_copy(folder: Path) -> Iterator[Path]:
    """The place to run in: build/ if the inputs were made there, as the vendor's examples have it."""
    with tempfile.TemporaryDirectory(prefix="tilescope-", ignore_cleanup_errors=True) as top:
        copy = Path(top, "above", "beside", folder.name)  # so that ../output is scratch too
        _copy_nearest(folder, copy)
        yield copy / "build" if (copy / "build" / "input").is_dir() and not (copy / "input").is_dir() else copy


def _copy_nearest(folder: Path, copy: Path) -> None:
    """Folder by folder, within a limit: the source may lie in a home directory. A link's target is copied."""
    pending, entries, n_bytes = [Path()], 0, 0
    for inner in pending:  # which grows as it goes
        (copy / inner).mkdir(parents=True, exist_ok=True)
        with suppress(OSError):
            for path in sorted((folder / inner).iterdir(), key=lambda path: path.name not in ("input", "build")):
                if (entries := entries + 1) > limits.SCRATCH_FILES:
                    break
                if path.is_dir() and not path.name.startswith(".") and path.name not in _NEVER_READ:
                    pending.append(inner / path.name)
                elif path.is_file() and n_bytes + path.stat().st_size <= limits.SCRATCH_BYTES:
                    n_bytes += path.stat().st_size
                    with suppress(OSError):
                        shutil.copyfile(path, copy / inner / path.name)
