"""The lines of a kernel's own source that its runs have reached, from the basic blocks that they entered."""

import ctypes
import re
import shutil
import subprocess
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cache, partial
from pathlib import Path

import numpy as np

from tilescope.base import reach
from tilescope.base.arithmetic import Array
from tilescope.base.reach import Line, Lines
from tilescope.cpp.build import scopes, text
from tilescope.cpp.build.kernel_build import BuiltKernel
from tilescope.cpp.run import abi
from tilescope.cpp.run.source_lines import SourceLines

_FUNCTION_OR_BLOCK = re.compile(
    r"^(?P<function>[0-9a-f]+) <|^ *(?P<call>[0-9a-f]+):.*<__sanitizer_cov_trace_pc>\n *(?=(?P<block>[0-9a-f]+):)",
    re.MULTILINE,
)
_MAKES_NO_CODE = re.compile(r"[\s{}();]*(?:else[\s{]*)?$|\s*(?:static\s+)?(?:constexpr|using|typedef|static_assert)\b")


def take_entered(kernel: BuiltKernel) -> list[list[int]]:
    """In the worker: what each library has noted since it was last asked. See build/reach_hook.cpp."""
    taken = []
    for address in filter(None, map(_marks_of, _libraries(kernel))):
        noted: Array = abi.bytes_at(address + 8, ctypes.c_uint64.from_address(address).value)
        offsets = np.flatnonzero(noted.view(bool))
        noted[offsets] = 0
        taken.append(offsets.tolist())
    return taken


def note_entered(kernel: BuiltKernel, entered: Sequence[Sequence[int]]) -> None:
    if search := reach.current():
        for library, offsets in zip(_libraries(kernel), entered, strict=False):
            search.marks(library, partial(_lines_reached, kernel._replace(library=library))).update(offsets)


def _libraries(kernel: BuiltKernel) -> list[str]:
    return [*filter(None, (kernel.library, kernel.cube_library))]


@cache
def _marks_of(library: str) -> int | None:
    loaded = ctypes.CDLL(library)
    if not hasattr(loaded, "tilescope_entered"):
        return None
    return ctypes.c_void_p.in_dll(loaded, "tilescope_entered").value


def _lines_reached(kernel: BuiltKernel, entered: set[int]) -> Lines | None:
    """`entered` has the offsets to which the calls that open basic blocks return. None without the linker's tools."""
    code, table = (_objdump(kernel, *flags) for flags in (("-d", "--no-show-raw-insn"), ("-w", "--dwarf=decodedline")))
    starts, blocks = _basic_blocks(code)
    folder = Path(kernel.folder)
    files = [file for file in map(Path, kernel.sources) if file.is_relative_to(folder)]  # not a library's
    names = {file.name for file in files}
    rows = re.findall(r"^(?:.*/)?(\S.*?) +\d+ +0x([0-9a-f]+)", table, re.MULTILINE)
    addresses = {int(address, 16) for name, address in rows if name in names}
    (places := SourceLines(kernel)).look_up(addresses)
    own = {text.relative(folder, file): file for file in files}
    statements = {(name, number) for name, file in own.items() for number in _statements(file)}
    lines = {address: line for address in addresses for line in places.of([address])[:1] if line in statements}
    if not (lines and starts):
        return None
    reached = {line for address, line in lines.items() if blocks[bisect_right(starts, address) - 1] in entered}
    # A header in a folder from which nothing was built is another chip's.
    folders = {Path(name).parent for name, _ in lines.values()}
    used = {name: file for name, file in own.items() if Path(name).parent in folders}
    written = [block & statements for name, file in used.items() for block in _written_blocks(name, file)]
    return Lines(set(lines.values()), reached, written)


def _objdump(kernel: BuiltKernel, *flags: str) -> str:
    if not (program := shutil.which("objdump")):
        return ""
    done = subprocess.run([program, *flags, kernel.library], capture_output=True, check=False, env={"LC_ALL": "C"})
    return done.stdout.decode(errors="replace")


def _basic_blocks(code: str) -> tuple[list[int], list[int]]:
    """Where each begins, and the offset that stands for it. A function's prologue goes with its first."""
    starts, blocks, function = [], [], None
    for found in _FUNCTION_OR_BLOCK.finditer(code):
        if found["function"]:
            function = found["function"]
        else:
            starts.append(int(function or found["call"], 16))
            blocks.append(int(found["block"], 16))
            function = None
    return starts, blocks


def _statements(file: Path) -> set[int]:
    """The lines that may do something in a kernel. A launcher's are the host's."""
    code = text.code_of(file)
    lines = {number for number, line in enumerate(code.split("\n"), 1) if not _MAKES_NO_CODE.match(line)}
    for scope in scopes.Structure(code).scopes:
        is_constant = re.search(r"(?<!if )\bconstexpr\b(?!\s*\()", code[scope.head : scope.start])
        if scope.kind == "block" and (is_constant or "<<<" in code[scope.start : scope.end]):
            lines -= set(range(text.line_at(code, scope.head) + 1, text.line_at(code, scope.end) + 1))
    return lines


def _written_blocks(name: str, file: Path) -> Iterator[set[Line]]:
    code = text.code_of(file)
    for scope in scopes.Structure(code).scopes:
        if scope.kind == "block" and ";" in (body := code[scope.start : scope.end]):
            first = text.line_at(code, scope.start)
            yield {(name, first + n) for n, line in enumerate(body.split("\n")) if line.strip()[:1] not in ("", "#")}
