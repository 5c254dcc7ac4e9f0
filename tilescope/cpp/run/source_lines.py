"""The lines of the user's own source that a kernel's machine code comes from."""

import re
import shutil
import subprocess
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from tilescope.cpp.build import text
from tilescope.cpp.build.kernel_build import BuiltKernel
from tilescope.cpp.build.toolchain import INCLUDE, is_generated

Line = tuple[str, int]  # its file is relative to the operator's folder


class SourceLines:
    def __init__(self, kernel: BuiltKernel) -> None:
        self._kernel = kernel
        self._of_offset: dict[int, list[Line]] = {}

    def look_up(self, offsets: Iterable[int]) -> None:
        """All at once, since the program that finds them, which comes with the linker, is slow to start."""
        new = sorted(set(offsets) - self._of_offset.keys())
        self._of_offset |= {offset: [] for offset in new}
        if not new or not (program := shutil.which("addr2line") or shutil.which("llvm-addr2line")):
            return
        command = [program, "--addresses", "--inlines", "-e", self._kernel.library]
        found = subprocess.run(command, input="\n".join(map(hex, new)).encode(), capture_output=True, check=False)
        _, *parts = re.split(r"^0x([0-9a-f]+)$", found.stdout.decode(errors="replace"), flags=re.MULTILINE)
        for offset, said in zip(parts[::2], parts[1::2], strict=True):
            lines = (self.own(file, int(line)) for file, line in re.findall(r"^(.+):(\d+)", said, re.MULTILINE))
            self._of_offset[int(offset, 16)] = list(filter(None, lines))

    def of(self, offsets: Iterable[int]) -> list[Line]:
        """A stack that was looked up, innermost first."""
        return [line for offset in offsets for line in self._of_offset[offset]]

    def is_of_library(self, line: Line) -> bool:
        """The path of a file in the operator's own folder is relative, and so lies in none."""
        return any(Path(line[0]).is_relative_to(folder) for folder in self._kernel.libraries)

    def own(self, file: str, line: int) -> Line | None:
        relative = _relative_if_own(self._kernel.folder, file) if line else None
        return (relative, line) if relative else None


@lru_cache(maxsize=64)
def lines_of(kernel: BuiltKernel) -> SourceLines:
    return SourceLines(kernel)


@lru_cache(maxsize=1024)
def _relative_if_own(folder: str, file: str) -> str | None:
    path = Path(file).resolve()
    is_ours = path.is_relative_to(INCLUDE) or "/include/c++/" in str(path)
    is_ours |= is_generated(path) and not path.is_relative_to(folder)
    return text.relative(Path(folder), path) if path.is_file() and not is_ours else None
