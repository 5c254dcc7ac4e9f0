"""Builds an operator's host files into a program that describes the operator and tiles its cases."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from tilescope.base.errors import Lacking, OperatorError
from tilescope.cpp.build import rewriting, text, toolchain
from tilescope.cpp.build.cache import folder_of
from tilescope.cpp.build.includes import Includes
from tilescope.cpp.build.toolchain import INCLUDE, Built, CompileError
from tilescope.cpp.opdef.folders import Folder
from tilescope.cpp.opdef.host_prelude import prelude

_DRIVER = Path(__file__).resolve().parent / "driver"
_FLAGS = ("-std=c++17", "-O0", "-g1", "-w", "-fno-pie", "-fpermissive", "-Wno-narrowing", f"-I{INCLUDE}")
# The driver has the handlers, so this is for compiling only: given to the linker, it would ask for a library.
_CHECKS = "-fsanitize=signed-integer-overflow,integer-divide-by-zero"
_FEW_TEMPLATES = 100
_ONCE = "Preparing the host's headers (only the first time)"
# Headers that the operator repositories share. The stand-ins hold what they do, so a repository's own is not read.
_REPLACED = re.compile(r"(\w+/)*(\w*tiling_templates_registry|tiling_base\w*|tiling_util|error_util|op_log|log)\.h")


class Options(NamedTuple):
    """What the user adds to both builds."""

    include_folders: tuple[Path, ...] = ()
    defines: tuple[str, ...] = ()
    rewritten: Mapping[Path, str] = MappingProxyType({})  # files in which a constant is set


class BuiltHost(NamedTuple):
    program: Path
    sources: tuple[Path, ...]
    dropped: OperatorError | None  # why part of the host was left out, if some was
    is_whole: bool  # False if a call of what was left out ends the program


def build_host(folder: Folder, family: str, options: Options) -> BuiltHost:
    """What a case may never call, such as another chip's tiling, is left out if it cannot be built."""
    own = _Build(folder, family, options, folder.host_sources(family), is_own=True)
    (objects, dropped), _ = toolchain.side_by_side(own.objects, _driver)
    reached, borrowed = list(own.reached), set(folder.host_sources(family))
    while True:
        try:
            return BuiltHost(own.link(objects), tuple(reached), dropped, is_whole=True)
        except CompileError as error:
            unlinked = error
        if more := [file for file in own.libraries.sources_defining(str(unlinked), reached) if file not in borrowed]:
            borrowed.update(more)
            for file in more:
                try:
                    part = _Build(folder, family, options, [file], is_own=False)
                    objects, reached = objects + part.objects()[0], list(dict.fromkeys([*reached, *part.reached]))
                except OperatorError as error:
                    dropped = dropped or error
            continue
        more = sorted(set(_shared_sources(folder, reached)) - borrowed)
        if not (more := more or sorted(set(folder.sources_elsewhere(family)) - borrowed)):
            break
        borrowed.update(more)
        for file in more:
            with suppress(OperatorError):
                shared = _Build(folder, family, options, [file], is_own=False)
                objects = shared.objects()[0] + objects  # so that the operator's own key is declared last
                reached += [path for path in shared.reached if path not in reached]
    dropped = dropped or own.explained(unlinked)
    try:
        return BuiltHost(own.link_without_the_missing(objects), tuple(reached), dropped, is_whole=False)
    except CompileError:
        raise dropped from None


def _shared_sources(folder: Folder, reached: Sequence[Path]) -> Iterator[Path]:
    """The sources that go with headers from outside the folder: other operators', and the repository's."""
    for header in reached:
        if header.suffix in text.HEADER_SUFFIXES and not header.is_relative_to(folder.path):
            source = header.with_suffix(".cpp")
            beside = (source, Path(str(source).replace("/inc/", "/src/")), *source.parent.glob(f"{source.stem}_*.cpp"))
            yield from (file for file in beside if file.is_file() and "op_kernel" not in file.parts)


def _driver() -> Path:
    unit = "".join(f'#include "{file}"\n' for file in sorted(_DRIVER.glob("*.cpp")))
    source = folder_of({"driver.cpp": unit}) / "driver.cpp"
    return toolchain.build(_ONCE, source, [*_FLAGS, "-g0", "-c"], "driver.o").path


class _Build:
    def __init__(self, folder: Folder, family: str, options: Options, sources: list[Path], is_own: bool) -> None:
        self._folder, self._family, self._task = folder, family, f"Compiling the host of {folder.name}"
        searched, named = list(options.include_folders), options.include_folders
        # A library's own sources are compiled alike for every operator, and so only once.
        if is_own or not any(sources[0].is_relative_to(top) and not folder.path.is_relative_to(top) for top in named):
            searched += folder.include_folders("op_host", family)
        self._sources, self._is_own = sources, is_own
        self._key_headers = _key_headers(folder, family, sources, searched, named) if is_own else []
        self._includes = Includes([*sources, *self._key_headers], searched, _REPLACED, named)
        self.reached, self.libraries = self._includes.reached, self._includes.libraries
        self._copies = rewriting.copies(self._includes, options.rewritten)
        self._prelude = prelude([text.code_of(file) for file in self.reached])
        self._flags = [*(f"-D{define}" for define in options.defines), *self._includes.flags()]

    def objects(self) -> tuple[list[Built], OperatorError | None]:
        """One unit is quickest. But files that were written apart may clash, and then each is compiled alone."""
        with suppress(CompileError):
            return [self._compile([*self._sources, *self._key_headers])], None
        objects, dropped = [], None
        for file in (*self._sources, *self._key_headers):
            try:
                objects.append(self._compile([file]))
            except CompileError as error:
                explained = self.explained(error)
                if not (isinstance(explained, Lacking) and _can_be_spared(file, self._family)):
                    raise explained from None
                dropped = explained
        return objects, dropped

    def _compile(self, files: Sequence[Path]) -> Built:
        flags = [*_FLAGS, _CHECKS]
        first = toolchain.precompiled(_ONCE, INCLUDE / "host" / "host.h", flags)
        unit = self._prelude + "".join(f'#include "{self._copies[file]}"\n' for file in files)
        unit += self._announced_struct() if self._is_own and len(files) >= len(self._sources) else ""
        source = folder_of({"host.cpp": unit}) / "host.cpp"
        return toolchain.build(
            self._task, source, [*flags, *first, *self._flags, *self._debugging(), "-c"], "host.o", self.reached
        )

    def _debugging(self) -> list[str]:
        """Lines for a crash cost the names of all functions, and those of a library's templates can take 500 MB."""
        templates = sum(text.code_of(file).count("template") for file in self.reached if self.libraries.hold(file))
        return ["-g0"] if templates > _FEW_TEMPLATES else []

    def _announced_struct(self) -> str:
        """A tiling that casts the raw buffer does not say which struct it writes, but its kernel does."""
        host = "\n".join(map(text.code_of, self.reached))
        if re.search(r"GetTilingData\s*<|SaveToBuffer", host):
            return ""
        kernel = "\n".join(map(text.code_of, self._folder.files("op_kernel")))
        named = re.search(r"(?:REGISTER_TILING_DEFAULT|GET_TILING_DATA_WITH_STRUCT)\s*\(\s*([\w:]+)", kernel)
        if not named or not re.search(rf"\bstruct\s+{named[1].rpartition('::')[2]}\b", host):
            return ""
        announce = f'tilescope::host::Announce(tilescope::host::LayoutOf<{named[1]}>(), "")'
        return f"namespace optiling {{ static const bool tilescopeAnnounced = {announce}; }}\n"

    def link(self, objects: Sequence[Built], *more: str) -> Path:
        flags = ["-no-pie", "-Wl,--allow-multiple-definition"] if len(objects) > 1 else ["-no-pie"]
        return toolchain.build(self._task, _driver(), [*(built.path for built in objects), *flags, *more], "host").path

    def link_without_the_missing(self, objects: Sequence[Built]) -> Path:
        try:
            return self.link(objects, "-Wl,--no-demangle")
        except CompileError as error:
            missing = set(re.findall(r"undefined (?:reference to|symbol:) `?(\w+)", str(error)))
        return self.link(objects, *(f"-Wl,--defsym={name}=tilescope_missing" for name in sorted(missing)))

    def explained(self, error: CompileError) -> OperatorError:
        return self._includes.explained(error, self._folder.path, "host")


def _key_headers(
    folder: Folder, family: str, sources: Sequence[Path], searched: Sequence[Path], libraries: Sequence[Path]
) -> list[Path]:
    """The kernel's declaration of its template key, if no host file includes it."""

    def declaring(files: Iterable[Path]) -> list[Path]:
        reached = Includes(files, searched, _REPLACED, libraries).reached
        return [file for file in reached if re.search(r"(?<!define )\bASCENDC_TPL_ARGS_DECL\b", text.code_of(file))]

    if declaring(sources):
        return []
    return [file for file in declaring([folder.entry(family).file]) if file.suffix in text.HEADER_SUFFIXES][:1]


def _can_be_spared(file: Path, family: str) -> bool:
    """It only infers shapes, or is for the 950 alone."""
    code = text.code_of(file)
    if re.search(r"\b(OP_ADD|IMPL_OP_OPTILING)\b", code):
        return False
    return "TilingContext" not in code or (family != "950" and bool(re.search("arch35|regbase", file.name)))
