"""Builds the runtime and the stand-in headers once, and then each kernel entry as a shared library."""

import json
import re
import shutil
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from tilescope.base.errors import Lacking, OperatorError
from tilescope.base.families import FAMILIES, VECTOR_ONLY, Mix
from tilescope.cpp.build import core_kinds, extensions, registration, rewriting, text, toolchain
from tilescope.cpp.build.cache import content_of, folder_of
from tilescope.cpp.build.includes import Includes
from tilescope.cpp.build.name_clashes import rename_clashing_symbols
from tilescope.cpp.build.pruning import pruned
from tilescope.cpp.build.runtime_build import ONCE, build_cube_runtime, build_extension, build_runtime
from tilescope.cpp.build.toolchain import INCLUDE, Built, CompileError
from tilescope.cpp.rules import device_code

CPP_TYPES = {
    "float16": "half",
    "bfloat16": "bfloat16_t",
    "float32": "float",
    "float64": "double",
    "bool": "bool",
    **{f"{sign}int{bits}": f"{sign}int{bits}_t" for sign in ("", "u") for bits in (8, 16, 32, 64)},
}
# Given DWARF 5, addr2line names the wrong file for a kernel that is all in one.
_KERNEL_FLAGS = (
    "-std=c++17",
    "-O0",
    "-gdwarf-4",
    "-g1",
    "-fPIC",
    "-fvisibility=hidden",
    "-fno-strict-aliasing",
    "-fno-omit-frame-pointer",
)
# runtime/machine/hooks.cpp answers these checks. They are for compiling only: the linker would add a sanitizer library.
_CHECKS = "-fsanitize=kernel-address,signed-integer-overflow,integer-divide-by-zero"
_GCC_FLAGS = ("-fpermissive", "--param=asan-instrumentation-with-call-threshold=0")
_CLANG_FLAGS = (
    *("-fno-strict-return", "-fpch-instantiate-templates"),
    *("-mllvm", "-asan-instrumentation-with-call-threshold=0", "-mllvm", "-asan-stack=0", "-mllvm", "-asan-globals=0"),
)
# So that a kernel which the device's compiler would refuse still runs. A second pass tells what was let pass.
_QUIET = ("-w", "-Wno-narrowing")
_HOOKED = (
    *(f"__asan_{access}{size}_noabort" for access in ("load", "store") for size in (1, 2, 4, 8, 16, "N")),
    *(f"__asan_{name}" for name in ("handle_no_return", "before_dynamic_init", "after_dynamic_init")),
    *(f"__asan_{name}" for name in ("memcpy", "memmove", "memset")),
    *(f"__ubsan_handle_{name}_overflow" for name in ("add", "sub", "mul", "negate", "divrem")),
    *("memcpy", "memmove", "memset"),
)
# Headers that the operator repositories share. The stand-ins hold what they do, so a repository's own is not read.
_REPLACED = re.compile(r"(\w+/)*(kernel_operator\w*|kernel_tiling|template_argument)\.h|op_kernel/platform_util\.h")
_LAUNCH = re.compile(r"\b[\w:]+(<[^;<>]*>)?\s*<<\s*<[^;]*")
_ABOUT_SHORT_FLOATS = re.compile(r"error: .*ShortFloat")
# The vendor's compiler is a clang.
_ONLY_GCC_MINDS = re.compile(
    "explicit specialization in non-namespace|designator order|sorry, unimplemented|internal compiler error"
)
_UNIT_STARTS = "struct TilescopeUnitStarts;\n"  # what the preprocessor gives before this is the stand-ins
_STAND_IN = INCLUDE / "kernel" / "stand_in.h"


@dataclass(frozen=True)
class KernelSource:
    folder: Path  # the operator's, to which sites are relative
    file: Path
    entry: str
    key: int = 0
    family: str = "A2"
    template_arguments: tuple[str, ...] = ()
    defines: tuple[str, ...] = ()  # NAME or NAME=VALUE
    include_folders: tuple[Path, ...] = ()
    libraries: tuple[Path, ...] = ()  # those of the folders that the user has named
    prelude: str = ""  # C++ that comes after the stand-ins and before the file
    rewritten: Mapping[Path, str] = field(default_factory=dict, hash=False)  # texts to compile in the place of files
    mix: Mix | None = None  # if the host's side states it
    # The rest is for a program, whose one library has all of its kernels and its host code.
    program_header: Path | None = None  # it takes the place of the stand-ins, and defines tilescope_entry
    other_files: tuple[Path, ...] = ()  # each compiled as `file` is
    linked: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()  # for compiling it, and not the stand-ins


class BuiltKernel(NamedTuple):
    library: str
    runtime: str
    folder: str
    sources: tuple[str, ...] = ()
    entry: tuple[str, int] = ("", 0)  # its file and line
    libraries: tuple[str, ...] = ()  # folders of the user's, whose lines a finding passes over
    mix: Mix = VECTOR_ONLY
    cube_library: str = ""  # if the code tells the kinds of core apart while it is compiled
    refusals: tuple[device_code.Refusal, ...] = ()


class _Compiled(NamedTuple):
    path: Path
    refusals: tuple[device_code.Refusal, ...]


def build_kernel(source: KernelSource, runtime: Path | None = None) -> BuiltKernel:
    """Raises Lacking for a gap of Tilescope's, and any other OperatorError for the kernel's own mistakes."""
    includes = Includes([source.file, *source.other_files], source.include_folders, _REPLACED, source.libraries)
    runtime, family = runtime or build_runtime(meanwhile=partial(_with_stand_ins, source)), FAMILIES[source.family]
    source = _with_extensions(source, includes, runtime)
    codes = [source.prelude, *map(text.code_of, includes.reached)]
    if not (core_kinds.names_cube(codes) or (source.mix and source.mix.cube)):
        return _build_library(source, includes, runtime)
    linked = (*source.linked, str(runtime), str(build_cube_runtime(runtime)))

    def build_for(side: str) -> BuiltKernel:
        prelude = side + core_kinds.headers(codes) + source.prelude
        return _build_library(replace(source, prelude=prelude, linked=linked), includes, runtime)

    twice = core_kinds.needs_two_builds(codes)
    built = build_for(core_kinds.side_macros(family, on_cube=False) if twice else "")
    mix = (source.mix or _mix(source, includes)) if family.vector.per_ai_core > 1 else VECTOR_ONLY
    cube = build_for(core_kinds.side_macros(family, on_cube=True)).library if twice and mix.cube else ""
    return built._replace(mix=mix, cube_library=cube)


def _mix(source: KernelSource, includes: Includes) -> Mix:
    start, texts = _UNIT_STARTS + core_kinds.beginning(FAMILIES[source.family]), []
    for file in (source.file, *source.other_files):
        unit = start + _unit(replace(source, file=file, prelude="", entry="kernel")) + core_kinds.ENDING
        preprocessed = _build(replace(source, file=file), includes, unit, "-E").path.read_text(errors="replace")
        texts.append(preprocessed.partition(_UNIT_STARTS.strip())[2])
    return core_kinds.mix_of("\n".join(texts), source.entry, source.key)


def _build_library(source: KernelSource, includes: Includes, runtime: Path) -> BuiltKernel:
    hooks = "-Wl," + ",".join(f"--wrap={name}" for name in _HOOKED)
    try:
        codes = [*map(text.code_of, includes.reached)]
        macros = registration.for_early_reads(codes, partial(_preprocessed, source, includes))
        source = replace(source, prelude=source.prelude + macros)
        compiled = _compile_somehow(source, includes)
        others = [_compile_somehow(replace(source, file=file), includes) for file in source.other_files]
        flags: list[str | Path] = [*(one.path for one in others), *source.linked, "-shared", runtime, hooks]
        library = toolchain.build(_task(source), compiled.path, [*flags, "-Wl,-z,defs"], "kernel.so").path
    except CompileError as error:
        raise _explained(error, source, includes) from None
    entry, sources = _place_of_entry(source, includes), tuple(map(str, includes.reached))
    refusals = tuple(dict.fromkeys(refusal for one in (compiled, *others) for refusal in one.refusals))
    return BuiltKernel(
        str(library),
        str(runtime),
        str(source.folder),
        sources,
        entry,
        tuple(map(str, source.libraries)),
        refusals=refusals,
    )


def _with_extensions(source: KernelSource, includes: Includes, runtime: Path) -> KernelSource:
    """The 950's register API and SIMT, each only for a kernel that names it."""
    names = extensions.named_in(includes.reached) if source.family == "950" else []
    headers = "".join(f'#include "{INCLUDE / "kernel" / name / name}.h"\n' for name in names)
    parts = (str(build_extension(name, runtime)) for name in names)
    texts = extensions.with_threads_served(includes.reached, source.rewritten) if "simt" in names else source.rewritten
    return replace(source, prelude=headers + source.prelude, linked=(*source.linked, *parts), rewritten=texts)


def _task(source: KernelSource) -> str:
    return f"Compiling the kernel of {source.folder.name}"


def _compile_somehow(source: KernelSource, includes: Includes) -> _Compiled:
    """A few sound kernels need a second try. If that fails too, the first errors are the ones to show."""
    try:
        return _compile(source, includes)
    except CompileError as error:
        # On the device there is no C library, so an entry may be called sqrt or floor.
        clashes = re.search(rf"error: (conflicting|.*redeclared|redefinition).*\b{source.entry}\b", str(error))
        if clashes:
            renamed = replace(source, defines=(*source.defines, f"{source.entry}={source.entry}_kernel"))
            return _compile(renamed, includes)
        if lines := rename_clashing_symbols(str(error), includes.reached):
            with suppress(CompileError):
                return _compile(replace(source, prelude=f"{source.prelude}\n{lines}"), includes)
        if _ABOUT_SHORT_FLOATS.search(str(error)):
            with suppress(CompileError):
                return _compile(source, includes, builtin_half=True)
        if _ONLY_GCC_MINDS.search(str(error)) and (clang := shutil.which("clang++")):
            with suppress(OperatorError), toolchain.using(clang):
                return _compile(source, includes)
        if isinstance(_explained(error, source, includes), Lacking):
            with suppress(CompileError):
                if compiled := _compile_pruned(source, includes):
                    return compiled
        raise


def _compile(source: KernelSource, includes: Includes, builtin_half: bool = False) -> _Compiled:
    return _compile_unit(source, includes, _unit(source), builtin_half)


def _preprocessed(source: KernelSource, includes: Includes) -> str:
    built = _build(source, includes, device_code.KEPT_MARKS + _UNIT_STARTS + _unit(source), "-E")
    return built.path.read_text(errors="replace").partition(_UNIT_STARTS.strip())[2]


def _compile_pruned(source: KernelSource, includes: Includes) -> _Compiled | None:
    own = _preprocessed(source, includes)
    rest = pruned(own, source.folder, source.entry, lambda trial: _build(source, includes, trial, "-S"))
    return _compile_unit(source, includes, rest) if rest else None


def _compile_unit(source: KernelSource, includes: Includes, unit: str, builtin_half: bool = False) -> _Compiled:
    """Twice: to run it, and to read it as the device's compiler would."""
    built, refusals = toolchain.side_by_side(
        partial(_build, source, includes, unit, "-c", builtin_half),
        partial(_refusals, source, includes, unit, builtin_half),
    )
    return _Compiled(built.path, refusals)


def _refusals(
    source: KernelSource, includes: Includes, unit: str, builtin_half: bool
) -> tuple[device_code.Refusal, ...]:
    is_clang = toolchain.compiler().is_clang

    def keep_only_refusals(output: Path, said: str) -> None:
        own = {str(path): text.code_of(path) for path in includes.reached}
        output.write_text(json.dumps(device_code.refusals(output, said, is_clang, own)))

    marked = folder_of({"kernel.cpp": device_code.marks(FAMILIES[source.family].npu_arch) + unit}) / "kernel.cpp"
    flags = [*_flags(source, includes, builtin_half), *device_code.flags(is_clang)]
    salt = includes.reached, [content_of(str(path)) for path in device_code.OWN_FILES]
    try:
        read = toolchain.build(_task(source), marked, flags, "refusals.json", salt, keep_only_refusals)
    except CompileError:
        return (device_code.UNREAD,)
    return tuple(map(tuple, json.loads(read.path.read_bytes())))


def _flags(source: KernelSource, includes: Includes, builtin_half: bool) -> list[str]:
    return [*_with_stand_ins(source, builtin_half), "-iquote", str(source.file.parent), *includes.flags()]


def hook_flags() -> tuple[str, ...]:
    """For code whose accesses the runtime is to see."""
    return _CHECKS, *(_CLANG_FLAGS if toolchain.compiler().is_clang else _GCC_FLAGS)


def _with_stand_ins(source: KernelSource, builtin_half: bool = False) -> list[str]:
    is_clang = toolchain.compiler().is_clang
    flags = [*_KERNEL_FLAGS, *hook_flags()]
    flags += ["-ffunction-sections"] if source.program_header else []  # so that what nothing calls need not link
    if builtin_half:
        flags += ["-DTILESCOPE_BUILTIN_HALF", "-include", str(source.program_header or _STAND_IN)]
    else:
        header_flags = [*flags, *_QUIET, *device_code.header_flags(is_clang)]
        flags += toolchain.precompiled(ONCE, source.program_header or _STAND_IN, header_flags)
    return flags


def _build(source: KernelSource, includes: Includes, unit: str, stage: str, builtin_half: bool = False) -> Built:
    file, flags = folder_of({"kernel.cpp": unit}) / "kernel.cpp", _flags(source, includes, builtin_half)
    return toolchain.build(_task(source), file, [*flags, *source.flags, *_QUIET, stage], "kernel.o", includes.reached)


def _unit(source: KernelSource) -> str:
    family = FAMILIES[source.family]
    defines = {"__CCE_AICORE__": str(family.aicore), "__NPU_ARCH__": str(family.npu_arch)}
    defines |= {family.vector.macro: "1", "__DAV_VEC__": "1"}
    defines["TILING_KEY_VAR"] = f"{source.key}UL"
    for define in source.defines:
        name, equals, value = define.partition("=")
        defines[name] = value if equals else "1"
    defines.setdefault("DETERMINISTIC_MODE", "0")
    if "HIGH_PRECISION" not in defines:  # the vendor's build sets one of the two, and by default this one
        defines.setdefault("HIGH_PERFORMANCE", "1")
    arguments = f"<{', '.join(source.template_arguments)}>" if source.template_arguments else ""
    lines = [*(f"#define {name} {value}" for name, value in defines.items()), source.prelude, _entry_file(source)]
    entry = [
        'extern "C" __attribute__((visibility("default")))',
        "void tilescope_entry(const void* const* arguments, const int64_t* sizes, int64_t count) {",
        f"    tilescope::CallEntry({source.entry}{arguments}, arguments, sizes, count);",
        "}",
    ]
    return "\n".join(lines if source.program_header else lines + entry) + "\n"


def _entry_file(source: KernelSource) -> str:
    """A launcher beside the entry is never called, but its <<<...>>> is no C++, so the file is pasted without it."""
    file = source.file
    if source.rewritten:
        file = rewriting.copies(
            Includes([file], source.include_folders, _REPLACED, source.libraries), source.rewritten
        )[file]
    plain, launches = re.subn(_LAUNCH, lambda found: "\n" * found[0].count("\n"), text.code_of(file))
    if not launches or source.program_header:
        return f'#include "{file}"'
    return f'#line 1 "{file}"\n' + plain.replace('"copy_', f'"{file.parent}/copy_')


def _place_of_entry(source: KernelSource, includes: Includes) -> tuple[str, int]:
    for file in includes.reached:
        if found := re.search(rf"\b(?:void|int|int32_t)\s+{source.entry}\s*\([^;{{}}]*\{{", code := text.code_of(file)):
            return str(file), text.line_at(code, found.start() + found[0].index("("))
    return str(source.file), 1


def _explained(error: CompileError, source: KernelSource, includes: Includes) -> OperatorError:
    explained = includes.explained(error, source.folder, "kernel")
    first = re.search(r"^(.*?):(\d+):\d+: error: (.*)", str(error), re.MULTILINE)
    if first and not isinstance(explained, Lacking) and (own := re.search(r"ShortFloat|Field<", first[3])):
        kind = "half or bfloat16_t" if own[0] == "ShortFloat" else "a field of a parameter struct"
        place = text.place_in(source.folder, first[1], int(first[2]))
        return Lacking(f"the use of {kind} that {place} makes", detail=f"A cast should serve. {explained}")
    return explained if isinstance(explained, Lacking) else OperatorError(str(explained), brief=explained.brief)
