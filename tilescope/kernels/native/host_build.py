"""Builds an operator's host files into a program that describes the operator and tiles its cases."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tilescope.base.errors import OperatorError
from tilescope.kernels.native import text, toolchain
from tilescope.kernels.native.diagnosis import Lacking
from tilescope.kernels.native.folders import Folder
from tilescope.kernels.native.host_prelude import prelude
from tilescope.kernels.native.includes import Includes
from tilescope.kernels.native.toolchain import INCLUDE, Built, CompileError

_DRIVER = Path(__file__).resolve().parent / "driver"
_FLAGS = ("-std=c++17", "-O0", "-g1", "-w", "-fno-pie", "-fpermissive", "-Wno-narrowing", f"-I{INCLUDE}")
# The driver has the handlers, so this is for compiling only: given to the linker, it would ask for a library.
_CHECKS = "-fsanitize=signed-integer-overflow,integer-divide-by-zero"
_ONCE = "Preparing the host's headers (only the first time)"
# Headers that the operator repositories share. The stand-ins hold what they do, so a repository's own is not read.
_REPLACED = re.compile(r"(\w+/)*(\w*tiling_templates_registry|tiling_base\w*|tiling_util|error_util|op_log|log)\.h")


class Options(NamedTuple):
    """What the user adds to both builds."""

    include_folders: tuple[Path, ...] = ()
    defines: tuple[str, ...] = ()


class BuiltHost(NamedTuple):
    program: Path
    sources: tuple[Path, ...]
    dropped: Lacking | None  # why shape inference was left out, if it was


def build_host(folder: Folder, family: str, options: Options) -> BuiltHost:
    build = _Build(folder, family, options)
    objects, dropped = build.objects()
    try:
        return build.link(objects, dropped)
    except CompileError as error:
        raise build.explained(error) from None


def _driver() -> Path:
    unit = "".join(f'#include "{file}"\n' for file in sorted(_DRIVER.glob("*.cpp")))
    source = toolchain.folder_of({"driver.cpp": unit}) / "driver.cpp"
    return toolchain.build(_ONCE, source, [*_FLAGS, "-g0", "-c"], "driver.o").path


class _Build:
    def __init__(self, folder: Folder, family: str, options: Options) -> None:
        self._folder, self._task = folder, f"Compiling the host of {folder.name}"
        searched = [*options.include_folders, *folder.include_folders("op_host", family)]
        self._sources = folder.host_sources(family)
        self._key_headers = _key_headers(folder, family, self._sources, searched)
        self._includes = Includes([*self._sources, *self._key_headers], searched, _REPLACED)
        self._reached = self._includes.reached
        self._prelude = prelude([text.code_of(file) for file in self._reached])
        self._flags = [*(f"-D{define}" for define in options.defines), *self._includes.flags()]

    def objects(self) -> tuple[list[Built], Lacking | None]:
        """One unit is quickest. But files that were written apart may clash, and then each is compiled alone."""
        with suppress(CompileError):
            return [self._compile([*self._sources, *self._key_headers])], None
        objects, dropped = [], None
        for file in (*self._sources, *self._key_headers):
            try:
                objects.append(self._compile([file]))
            except CompileError as error:
                explained = self.explained(error)
                if not (isinstance(explained, Lacking) and _only_infers(file)):
                    raise explained from None
                dropped = explained
        return objects, dropped

    def _compile(self, files: Sequence[Path]) -> Built:
        flags = [*_FLAGS, _CHECKS]
        first = toolchain.precompiled(_ONCE, INCLUDE / "host" / "host.h", flags)
        unit = self._prelude + "".join(f'#include "{file}"\n' for file in files)
        unit += "" if len(files) < len(self._sources) else self._announced_struct()
        source = toolchain.folder_of({"host.cpp": unit}) / "host.cpp"
        return toolchain.build(self._task, source, [*flags, *first, *self._flags, "-c"], "host.o", self._reached)

    def _announced_struct(self) -> str:
        """A tiling that casts the raw buffer does not say which struct it writes, but its kernel does."""
        host = "\n".join(map(text.code_of, self._reached))
        if re.search(r"GetTilingData\s*<|SaveToBuffer", host):
            return ""
        kernel = "\n".join(map(text.code_of, self._folder.files("op_kernel")))
        named = re.search(r"(?:REGISTER_TILING_DEFAULT|GET_TILING_DATA_WITH_STRUCT)\s*\(\s*([\w:]+)", kernel)
        if not named or not re.search(rf"\bstruct\s+{named[1].rpartition('::')[2]}\b", host):
            return ""
        announce = f'tilescope::host::Announce(tilescope::host::LayoutOf<{named[1]}>(), "")'
        return f"namespace optiling {{ static const bool tilescopeAnnounced = {announce}; }}\n"

    def link(self, objects: Sequence[Built], dropped: Lacking | None) -> BuiltHost:
        paths = [built.path for built in objects]
        flags = ["-no-pie", "-Wl,--allow-multiple-definition"] if len(paths) > 1 else ["-no-pie"]
        program = toolchain.build(self._task, _driver(), [*paths, *flags], "host").path
        return BuiltHost(program, tuple(self._reached), dropped)

    def explained(self, error: CompileError) -> OperatorError:
        return self._includes.explained(error, self._folder.path, "host")


def _key_headers(folder: Folder, family: str, sources: Sequence[Path], searched: Sequence[Path]) -> list[Path]:
    """The kernel's declaration of its template key, if no host file includes it."""

    def declaring(files: Iterable[Path]) -> list[Path]:
        reached, _ = text.follow_includes(files, searched, _REPLACED)
        return [file for file in reached if re.search(r"(?<!define )\bASCENDC_TPL_ARGS_DECL\b", text.code_of(file))]

    if declaring(sources):
        return []
    return [file for file in declaring([folder.entry(family).file]) if file.suffix in text.HEADER_SUFFIXES][:1]


def _only_infers(file: Path) -> bool:
    code = text.code_of(file)
    return "InferShape" in code and not re.search(r"\b(OP_ADD|TilingContext)\b", code)
