"""Builds a program as one library. Its own process runs the host's half of it, and a worker the kernels."""

import re
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from tilescope.base import words
from tilescope.base.errors import Lacking, OperatorError
from tilescope.cpp.build import rewriting, text, toolchain
from tilescope.cpp.build.cache import folder_of
from tilescope.cpp.build.constants import with_values
from tilescope.cpp.build.includes import Includes
from tilescope.cpp.build.kernel_build import BuiltKernel, KernelSource, build_kernel, hook_flags
from tilescope.cpp.build.toolchain import INCLUDE, CompileError
from tilescope.cpp.opdef import host_prelude
from tilescope.cpp.programs import generated
from tilescope.cpp.programs.sources import ProgramSource, has_main

_HOST = Path(__file__).resolve().parent / "host"
_DRIVER = _HOST.parents[1] / "opdef" / "driver"
_FLAGS = ("-std=c++17", "-O0", "-w", "-fPIC", f"-I{INCLUDE}")
_HOST_FLAGS = (*_FLAGS, "-gdwarf-4", "-g1", "-fvisibility=hidden", "-fpermissive", "-Wno-narrowing")
_ONCE = "Building the stand-in for ACL (only the first time)"
_HAS_DEVICE_CODE = re.compile(r"__global__|__aicore__|<<<|\bICPU_RUN_KF\b|\bkernel_operator\.h")
_SHARES_MEMORY = re.compile(r"\b(?:aclrtMem\w+Async|GmAlloc)\b")  # so that the host's own accesses matter
_LEFT_OUT = {
    r"\baclnn[A-Z]\w+GetWorkspaceSize\b": "It calls an operator through aclnn. Open that operator's folder with --ops.",
    r"\btorch(?:_npu)?/[\w/]+\.h|\bpybind11/": "It is PyTorch host code. Launch its kernel with tilescope.kernel(...).",
}


class BuiltProgram:
    """With `offered`, that kernel is built for Python to launch, and whatever it does not need is dropped."""

    def __init__(self, program: ProgramSource, offered: str = "") -> None:
        self.program = program
        if not offered:
            _refuse_what_is_left_out(program)
        self.starter, acl = _stand_in_for_acl()
        reached = {file: Includes([file], program.searched).reached for file in program.files}
        with_kernels = [
            file for file in program.files if any(_HAS_DEVICE_CODE.search(text.code_of(one)) for one in reached[file])
        ]
        first, *others = with_kernels or program.files[:1]
        texts = _rewritten(program, reached, first, offered)
        codes = [text.code_of(file) for file in program.includes.reached]
        prelude = host_prelude.prelude(codes) + generated.launcher_declarations(program)
        plain = [
            self._compiled_for_host(file, texts, prelude) for file in program.files if file not in (first, *others)
        ]
        self._source = KernelSource(
            program.folder,
            first,
            entry="main",
            family=program.chip.family,
            defines=program.defines,
            include_folders=program.searched,
            prelude=generated.prelude(program) + prelude,
            rewritten=texts,
            program_header=INCLUDE / "program" / "both_sides.h",
            other_files=tuple(others),
            linked=(*map(str, plain), str(acl), "-pthread", "-Wl,--gc-sections"),
        )
        self.kernel = lru_cache(maxsize=None)(self._kernel)
        self.library = self.kernel(name_of(offered) or "main")

    def _kernel(self, name: str) -> BuiltKernel:
        """The same library each time, with what a launch of this kernel needs besides."""
        try:
            return build_kernel(replace(self._source, entry=name))
        except OperatorError as error:
            if not (needed := [name for name in self.program.undefined if name in str(error)]):
                raise
            asked = f"CMakeLists.txt leaves {words.listed(needed)} to be given: add --define {needed[0]}=VALUE."
            raise OperatorError(asked) from None

    def _compiled_for_host(self, file: Path, texts: dict[Path, str], prelude: str) -> Path:
        """As the vendor's build does, without the kernel's names, which its own may clash with."""
        program, includes = self.program, Includes([file], self.program.searched)
        unit = f'{prelude}#include "{rewriting.copies(includes, texts)[file]}"\n'
        is_watched = any(_SHARES_MEMORY.search(text.code_of(one)) for one in program.includes.reached)
        flags = [*_HOST_FLAGS, *(hook_flags() if is_watched else ())]
        flags += toolchain.precompiled(_ONCE, INCLUDE / "program" / "host_side.h", flags)
        flags += [*(f"-D{define}" for define in program.defines), *includes.flags(), "-c"]
        try:
            source = folder_of({"host.cpp": unit}) / "host.cpp"
            return toolchain.build(f"Compiling {file.name}", source, flags, "host.o", includes.reached).path
        except CompileError as error:
            raise includes.explained(error, program.folder, "program") from None


def name_of(callee: str) -> str:
    """Of a kernel, without its namespace or its template arguments."""
    return callee.partition("<")[0].rpartition("::")[2].strip()


def _refuse_what_is_left_out(program: ProgramSource) -> None:
    for file in program.includes.reached:
        for pattern, instead in _LEFT_OUT.items():
            if found := re.search(pattern, code := text.unconditional(text.code_of(file))):
                place = text.place_in(program.folder, file, text.line_at(code, found.start()))
                raise Lacking("this kind of program", place, found[0], instead)


def _rewritten(program: ProgramSource, reached: dict[Path, list[Path]], first: Path, offered: str) -> dict[Path, str]:
    """The text of each file that changes. What is generated follows the source whose names it needs."""
    texts = with_values(program.constants, program.values, program.folder) if program.values else {}

    def text_of(file: Path) -> str:
        return texts.get(file) or rewriting.text_of(file)

    def source_with(file: Path) -> Path:
        return next(source for source in program.files if file in reached[source])

    for file in program.includes.reached:
        if "<<<" in text.code_of(file):
            texts[file] = generated.with_launches_rewritten(text_of(file))
    added = [(first, generated.struct_announcements(map(text.code_of, reached[first])))]
    if offered:
        kernel = program.kernels.get(name_of(offered))
        added.append((source_with(kernel.file) if kernel else first, generated.offer(offered)))
    else:
        by_name = generated.launched_by_name(program)
        added += [(source_with(one.file), generated.launcher_definition(program, one)) for one in by_name]
        added.append((source_with(next(filter(has_main, program.includes.reached))), generated.CALL_OF_MAIN))
    for file, lines in added:
        texts[file] = text_of(file) + generated.OWN_LINES + lines
    return texts


def _stand_in_for_acl() -> tuple[Path, Path]:
    """The program that starts a library's main(), and the library of all that is not inline in the host's headers."""
    shared = [file for file in sorted(_DRIVER.glob("*.cpp")) if file.stem not in ("main", "death")]
    unit = folder_of({"acl.cpp": "".join(f'#include "{file}"\n' for file in (*shared, _HOST / "requests.cpp"))})
    compiled = toolchain.build(_ONCE, unit / "acl.cpp", [*_FLAGS, "-c"], "acl.o").path
    acl = toolchain.build(_ONCE, compiled, ["-shared", "-pthread"], "acl.so").path
    start = folder_of({"start.cpp": "".join(f'#include "{_HOST / name}.cpp"\n' for name in ("start", "watching"))})
    return toolchain.build(_ONCE, start / "start.cpp", [*_FLAGS, acl, "-rdynamic", "-ldl"], "start").path, acl
