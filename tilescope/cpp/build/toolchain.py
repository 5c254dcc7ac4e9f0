"""Finds the C++ compiler and runs it. A build is kept under the content of every file that went into it."""

import errno
import json
import math
import os
import re
import shlex
import shutil
import subprocess
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, suppress
from contextvars import ContextVar, copy_context
from functools import cache as remembered
from pathlib import Path
from typing import Any, NamedTuple

from tilescope.base import limits, progress, words
from tilescope.base.context import setting
from tilescope.base.errors import OperatorError
from tilescope.base.stalls import Stopwatch
from tilescope.cpp.build import cache
from tilescope.cpp.children import Child

INCLUDE = Path(__file__).resolve().parents[1] / "include"
_HOW_TO_GET_ONE = (
    "Install g++ or clang++ (`apt install g++`, `dnf install gcc-c++` or `conda install -c conda-forge cxx-compiler`), "
    "or set CXX to one. Operators written in Python need none."
)
_SYSTEM = ("/usr/include/", "/usr/lib/")  # whose headers change only with the compiler
_OLDEST = 11  # release of either; half is a constant only with __builtin_bit_cast
_USUAL_SECONDS = 3
_building: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)
_trimmed: set[Path] = set()
_instead = ContextVar("instead", default="")
Finish = Callable[[Path, str], None]  # may rewrite an output before it is kept, given what the compiler said


class CompileError(OperatorError):
    """The message is the compiler's own output."""


class Compiler(NamedTuple):
    command: tuple[str, ...]
    version: str

    @property
    def is_clang(self) -> bool:
        return "clang" in self.version


class Built(NamedTuple):
    path: Path
    sources: tuple[Path, ...]  # the file that was compiled and those that it included, but for the system's


def compiler() -> Compiler:
    """CXX, or else g++ or clang++ on the PATH."""
    return _find_compiler(_instead.get() or os.environ.get("CXX", "").strip(), os.environ.get("PATH", ""))


def using(command: str) -> AbstractContextManager[None]:
    """Build with another compiler for a while."""
    return setting(_instead, command)


@remembered
def _find_compiler(named: str, path: str) -> Compiler:
    """A system whose g++ is too old often has a later one beside it."""
    others = ("g++", "clang++", *(f"g++-{release}" for release in range(20, _OLDEST - 1, -1)))
    too_old = []
    for found in [named] if named else filter(None, (shutil.which(name, path=path) for name in others)):
        candidate = _identified(found)
        release = re.search(r"(?:clang version|\)) ((\d+)\.[\d.]+)", candidate.version)
        if not release or int(release[2]) >= _OLDEST:
            return candidate
        too_old.append(f"{found} is version {release[1]}")
    cause = words.listed(too_old) if too_old else "there is none on the PATH"
    raise OperatorError(f"A C++ operator needs g++ or clang++ {_OLDEST} or later, and {cause}. {_HOW_TO_GET_ONE}")


def _identified(found: str) -> Compiler:
    try:
        command = (found,) if shutil.which(found) else tuple(shlex.split(found))
        answer = subprocess.run([*command, "--version"], capture_output=True, check=True, timeout=60)
    except (OSError, ValueError, subprocess.SubprocessError):
        raise OperatorError(f"The C++ compiler {found} does not run. {_HOW_TO_GET_ONE}") from None
    return Compiler(command, answer.stdout.decode(errors="replace"))


def searched_folders() -> list[Path]:
    """Those in which the environment has the compiler look for headers."""
    listed = filter(None, map(os.environ.get, ("CPATH", "CPLUS_INCLUDE_PATH")))
    return [Path(folder).absolute() for folders in listed for folder in folders.split(os.pathsep)]


def build(
    task: str, source: Path, flags: Sequence[str | Path], output: str, salt: object = None, then: Finish | None = None
) -> Built:
    """Compile one source file, or link an object, into a file named `output`, unless that was done before.

    Raises CompileError. `flags` follow the source, so they may name objects and libraries. Those must be earlier
    builds, whose paths stand for their content. `salt` is anything else that should make a new build.
    """
    arguments = [str(source), *map(str, flags)]
    key = cache.digest(compiler(), arguments, output, salt, *searched_folders())
    lock = _building[key]
    while not lock.acquire(timeout=0.1):
        progress.report(task, 0.5)
    try:
        return _earlier(key, output) or cache.somewhere_writable(lambda: _compile(task, arguments, key, output, then))
    finally:
        lock.release()


def side_by_side(*works: Callable[[], Any]) -> list[Any]:
    """One more than there are cores, so that none idles at the end.

    Only this thread tells of progress, and if that stops it, all are stopped.
    """
    stopped, told = threading.Event(), dict[int, tuple[str, float]]()

    def one(number: int) -> Any:
        def listener(task: str, done: float) -> None:
            if stopped.is_set():
                raise CancelledError
            told[number] = task, done

        with progress.listening(listener):
            return works[number]()

    with ThreadPoolExecutor((os.cpu_count() or 1) + 1) as pool:
        futures, furthest = [pool.submit(copy_context().run, one, number) for number in range(len(works))], 0.0
        try:
            while wait(futures, timeout=0.1).not_done:
                if at_work := [number for number in sorted(told) if not futures[number].done()]:
                    task, done = told[at_work[0]]
                    progress.report(task, furthest := max(furthest, done))
        finally:
            stopped.set()
        return [future.result() for future in futures]


def is_generated(path: Path) -> bool:
    return path.is_relative_to(cache.root().resolve())


def precompiled(task: str, header: Path, flags: Sequence[str | Path]) -> list[str]:
    """The flags that include `header` first, parsed once for all builds. Give those builds the same `flags` too."""
    wrapper = cache.folder_of({"first.h": f'#include "{header}"\n'}) / "first.h"
    if compiler().is_clang:
        made = build(task, wrapper, [*flags, "-Xclang", "-fno-pch-timestamp"], "first.h.pch")
        return ["-include-pch", str(made.path)]
    return ["-include", str(build(task, wrapper, flags, "first.h.gch").path.with_suffix(""))]


def _entry_name(key: str, sources: Sequence[str]) -> str:
    return cache.digest(key, [cache.content_of(source) for source in sources])


def _earlier(key: str, output: str) -> Built | None:
    """The entry named `key` lists the files of the last build; their content now names the entry to look for."""
    with suppress(OSError, ValueError):
        sources = json.loads(((cache.find(key) or cache.root() / key) / "sources.json").read_bytes())
        entry = cache.find(_entry_name(key, sources))
        if entry and (entry / output).is_file():
            return Built(entry / output, tuple(map(Path, sources)))
    return None


def _compile(task: str, arguments: list[str], key: str, output: str, then: Finish | None) -> Built:
    is_header = output.endswith((".gch", ".pch"))
    with cache.drafting() as draft:
        listing = draft / "sources.d"
        listing.touch()
        started = listing.stat().st_mtime_ns
        language = ["-x", "c++-header"] if is_header else []
        outputs = ["-MD", "-MF", str(listing), "-MT", "x", "-o", str(draft / output)]
        said = _run(task, [*language, *arguments, *outputs], draft)
        if then:
            then(draft / output, said)
        sources = _listed_sources(os.fsdecode(listing.read_bytes()))
        if is_header:
            shutil.copy(arguments[0], draft)  # which g++ reads instead, should it decline the precompiled form
        name = _entry_name(key, sources)
        if any(_saved_since(source, started) for source in sources):
            name = cache.digest(name, draft.name)  # it may hold the old text, so no later build must find it
        entry = cache.publish(draft, name)
    with cache.drafting() as draft:
        (draft / "sources.json").write_text(json.dumps(sources))
        (cache.root() / key).mkdir(exist_ok=True)
        (draft / "sources.json").replace(cache.root() / key / "sources.json")
    if is_header or cache.root() not in _trimmed:
        _trimmed.add(cache.root())
        cache.trim()
    return Built(entry / output, tuple(map(Path, sources)))


def _saved_since(source: str, started: int) -> bool:
    try:
        return started < os.stat(source).st_mtime_ns <= time.time_ns()
    except OSError:
        return True


def _listed_sources(rule: str) -> list[str]:
    """The files in a Make rule, `x: a.cpp b\\ c.h`, but for the system's."""
    names = re.findall(r"(?:\\.|[^\s\\])+", rule.partition(":")[2])
    files = dict.fromkeys(re.sub(r"\\([ #])|\$(\$)", r"\1\2", name) for name in names)
    return [file for file in files if not os.path.normpath(file).startswith(_SYSTEM)]


def _run(task: str, arguments: list[str], folder: Path) -> str:
    command = [*compiler().command, *arguments, "-pipe", "-fdiagnostics-color=never"]
    environment = os.environ | {"LC_ALL": "C", "TMPDIR": str(folder)}  # its messages are read, so they are in English
    process = Child(
        command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, env=environment
    )
    try:
        said = _wait(task, process).decode(errors="replace")
    finally:  # also when the listener has stopped the work, or the user has
        process.end()
    if not process.returncode:
        return said
    for code in (errno.ENOSPC, errno.EDQUOT):
        if os.strerror(code) in said:
            raise OSError(code, os.strerror(code))
    raise CompileError(said.strip() or f"The compiler stopped with status {process.returncode}.")


def _wait(task: str, process: Child) -> bytes:
    stopwatch = Stopwatch()
    while (elapsed := stopwatch()) < limits.COMPILE_SECONDS:
        progress.report(task, 1 - math.exp(-elapsed / _USUAL_SECONDS))
        with suppress(subprocess.TimeoutExpired):
            return process.communicate(timeout=0.1)[0]
    raise CompileError(f"The compiler did not finish in {limits.COMPILE_SECONDS} s.")
