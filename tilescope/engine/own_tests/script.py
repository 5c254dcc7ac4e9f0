"""Runs a user's data script in a scratch copy of its folder, and gathers the arrays that it writes."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tilescope.base import limits, progress, words
from tilescope.base.arithmetic import Array
from tilescope.base.dtypes import dtype_name, numpy_dtype
from tilescope.base.errors import BadInput, OperatorError
from tilescope.cpp.cases.data_scripts import home_of
from tilescope.model.saves import Stamps, stamps_of
from tilescope.values.inputs import from_npy

_NOT_COPIED = re.compile(r"\..*|build|build_out|__pycache__|node_modules")
_MOST_FILES, _LARGEST_FILE = 2000, 2**24


class Written(NamedTuple):
    arrays: dict[Path, Array]  # by the file's path from where the script ran, in the order of writing
    variables: dict[str, Any]  # the script's plain ones, as they were when it wrote


@dataclass
class DataScript:
    path: Path
    arguments: Sequence[str] = ()
    _last: tuple[Stamps, Written] | None = field(default=None, repr=False)

    @classmethod
    def named(cls, given: str | os.PathLike[str]) -> "DataScript":
        """A path, perhaps with arguments after it."""
        path, *arguments = [os.fspath(given)]
        with suppress(ValueError):
            path, *arguments = [path] if os.path.exists(os.path.expanduser(path)) else shlex.split(path)
        if not (found := Path(path).expanduser().resolve()).is_file():
            raise BadInput(f"There is no data script {found}.", "data_script")
        return cls(found, arguments)

    def run(self) -> Written:
        """Only once until it is saved, so that a mended kernel meets the same random data."""
        if not self._last or self._last[0] != stamps_of([self.path]):
            with (
                tempfile.TemporaryDirectory(prefix="tilescope-") as scratch,
                progress.step("Running the data script", 0),
            ):
                self._last = stamps_of([self.path]), self._run_in(Path(scratch).resolve())
        return self._last[1]

    def _run_in(self, scratch: Path) -> Written:
        folder = scratch / "a" / "b" / "c" / self.path.parent.name  # deep enough for ../../input to stay inside
        _copy(self.path, folder)
        start, notes = home_of(folder / self.path.name), scratch / "notes.json"
        command = [sys.executable, "-B", Path(__file__).with_name("script_child.py"), notes, folder / self.path.name]
        try:
            done = subprocess.run(
                [*map(str, command), *self.arguments],
                cwd=start,
                env=os.environ | {"PWD": str(start)},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                timeout=limits.SCRIPT_SECONDS,
                check=False,
            )
        except subprocess.TimeoutExpired:
            raise OperatorError(f"{self.path} has not ended after {limits.SCRIPT_SECONDS} s.") from None
        if done.returncode or not notes.exists():
            raise OperatorError(self._failure(done.stderr.decode(errors="replace"), folder / self.path.name))
        noted = json.loads(notes.read_bytes())
        arrays = {Path(os.path.relpath(path, start)): array for path, array in _arrays(noted["files"], noted["arrays"])}
        if not arrays:
            raise OperatorError(f"{self.path} writes no array. Tilescope sees those of tofile, tobytes and numpy.save.")
        return Written(arrays, noted["variables"])

    def _failure(self, errors: str, copy: Path) -> str:
        lines = re.findall(rf'File "{re.escape(str(copy))}", (line \d+)', errors)
        last = words.printable(errors.strip().rpartition("\n")[2]).rstrip(".") or "it gives no reason"
        advice = " If it takes arguments, quote them with it: --data-script 'gen_data.py 1'."
        takes_arguments = not self.arguments and re.search(rb"\bargv\b|argparse", self.path.read_bytes())
        where = ", ".join([str(self.path), *lines[-1:]])
        return f"{where}: the data script fails: {last}.{advice if takes_arguments else ''}"


def _copy(script: Path, folder: Path) -> None:
    for file in (script, *islice(_small_files(script.parent), _MOST_FILES)):
        (copy := folder / file.relative_to(script.parent)).parent.mkdir(parents=True, exist_ok=True)
        with suppress(OSError):
            shutil.copyfile(file, copy)


def _small_files(top: Path) -> Iterator[Path]:
    for path, folders, names in os.walk(top):
        folders[:] = [name for name in folders if not _NOT_COPIED.fullmatch(name)]
        files = (Path(path, name) for name in names)
        yield from (file for file in files if file.is_file() and file.stat().st_size <= _LARGEST_FILE)


def _arrays(files: Sequence[str], noted: Sequence[Mapping[str, Any]]) -> Iterator[tuple[Path, Array]]:
    """A raw file holds the array with its bytes: of several such, the one that was written nearest to its opening."""
    for name, opened in {name: number for number, name in enumerate(files)}.items():
        if not (path := Path(name)).is_file():
            continue
        content = path.read_bytes()
        mark = len(content), zlib.crc32(content)
        same = [one for one in noted if (one["bytes"], one["crc"]) == mark]
        with suppress(BadInput):  # it holds no numbers
            if content.startswith(np.lib.format.MAGIC_PREFIX):
                yield path, from_npy(content)
            elif same:
                facts = min(same, key=lambda one: (abs(one["files"] - opened), one["files"] < opened))
                yield path, np.frombuffer(content, numpy_dtype(dtype_name(facts["dtype"]))).reshape(facts["shape"])
