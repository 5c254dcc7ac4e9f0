"""Builds the runtime and the stand-in headers once, and then each kernel entry as a shared library."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from tilescope.base import words
from tilescope.base.errors import OperatorError
from tilescope.kernels.native import text, toolchain
from tilescope.kernels.native.diagnosis import Lacking, explain
from tilescope.kernels.native.toolchain import INCLUDE, CompileError

CPP_TYPES = {
    "float16": "half",
    "bfloat16": "bfloat16_t",
    "float32": "float",
    "float64": "double",
    "bool": "bool",
    **{f"{sign}int{bits}": f"{sign}int{bits}_t" for sign in ("", "u") for bits in (8, 16, 32, 64)},
}
# __CCE_AICORE__, __NPU_ARCH__, and the macro that names the core
ARCHITECTURES = {
    "A2": (220, 2201, "__DAV_C220_VEC__"),
    "A3": (220, 2201, "__DAV_C220_VEC__"),
    "950": (310, 3510, "__DAV_C310__"),
    "310P": (200, 2002, "__DAV_M200__"),
    "310B": (300, 3002, "__DAV_M300__"),
    "910": (100, 1001, "__DAV_C100__"),
}
RUNTIME = Path(__file__).resolve().parent / "runtime"
# Fortified builds refuse a jump from one stack to another, which is how a kernel is stopped.
RUNTIME_FLAGS = (
    *("-std=c++17", "-O2", "-fPIC", "-U_FORTIFY_SOURCE", "-fno-semantic-interposition"),
    *("-ftree-vectorize", "-fno-math-errno", "-fno-trapping-math", "-ffp-contract=off"),
)

_ONCE = "Building the kernel runtime (only the first time)"
_KERNEL_FLAGS = ("-std=c++17", "-O0", "-g1", "-w", "-fPIC", "-fvisibility=hidden", "-fno-strict-aliasing")
# runtime/hooks.cpp answers these checks. They are for compiling only: the linker would add a sanitizer library.
_CHECKS = "-fsanitize=kernel-address,signed-integer-overflow,integer-divide-by-zero"
_GCC_FLAGS = ("-fpermissive", "-Wno-narrowing", "--param=asan-instrumentation-with-call-threshold=0")
_CLANG_FLAGS = (
    *("-Wno-c++11-narrowing", "-fno-strict-return", "-gdwarf-4", "-fpch-instantiate-templates"),
    *("-mllvm", "-asan-instrumentation-with-call-threshold=0", "-mllvm", "-asan-stack=0", "-mllvm", "-asan-globals=0"),
)
_HOOKED = (
    *(f"__asan_{access}{size}_noabort" for access in ("load", "store") for size in (1, 2, 4, 8, 16, "N")),
    *(f"__asan_{name}" for name in ("handle_no_return", "before_dynamic_init", "after_dynamic_init")),
    *(f"__asan_{name}" for name in ("memcpy", "memmove", "memset")),
    *(f"__ubsan_handle_{name}_overflow" for name in ("add", "sub", "mul", "negate", "divrem")),
    *("memcpy", "memmove", "memset"),
)
# Headers that the operator repositories share. The stand-ins hold what they do, so a repository's own is not read.
_REPLACED = re.compile(r"(\w+/)*(kernel_operator\w*|kernel_tiling|template_argument)\.h|op_kernel/platform_util\.h")
_VENDOR_HEADER = re.compile(r"(adv_api|basic_api|lib|ascendc|graph|register|utils|c_api)/.*|kernel_\w+\.h|\w+")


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
    prelude: str = ""  # C++ that comes after the stand-ins and before the file


class BuiltKernel(NamedTuple):
    library: str
    runtime: str
    folder: str
    sources: tuple[str, ...] = ()
    entry: tuple[str, int] = ("", 0)  # its file and line


def build_runtime(flags: tuple[str, ...] = RUNTIME_FLAGS) -> Path:
    unit = "".join(f'#include "{file}"\n' for file in sorted(RUNTIME.glob("*.cpp")))
    source = toolchain.folder_of({"runtime.cpp": unit}) / "runtime.cpp"
    return toolchain.build(_ONCE, source, [*flags, "-shared", "-lrt"], "runtime.so").path


def build_kernel(source: KernelSource, runtime: Path | None = None) -> BuiltKernel:
    """Raises Lacking for a gap of Tilescope's, and any other OperatorError for the kernel's own mistakes."""
    runtime = runtime or build_runtime()
    reached, absent = text.follow_includes([source.file], source.include_folders, _REPLACED)
    task = f"Compiling the kernel of {source.folder.name}"
    hooks = "-Wl," + ",".join(f"--wrap={name}" for name in _HOOKED)
    try:
        compiled = _compile(task, source, reached, absent)
        library = toolchain.build(task, compiled, ["-shared", runtime, hooks, "-Wl,-z,defs"], "kernel.so").path
    except CompileError as error:
        raise _explained(error, source.folder, absent) from None
    entry = str(source.file), _line_of_entry(source)
    return BuiltKernel(str(library), str(runtime), str(source.folder), tuple(map(str, reached)), entry)


def _compile(task: str, source: KernelSource, reached: list[Path], absent: set[str]) -> Path:
    flags = [*_KERNEL_FLAGS, _CHECKS, *(_CLANG_FLAGS if toolchain.compiler().is_clang else _GCC_FLAGS)]
    flags += toolchain.precompiled(_ONCE, INCLUDE / "kernel" / "stand_in.h", flags)
    flags += [f"-I{_empty_headers(filter(_REPLACED.fullmatch, absent))}"]
    flags += [f"-I{folder}" for folder in source.include_folders]
    flags += ["-idirafter", str(_empty_headers(absent)), "-c"]

    def compile_as(entry: str) -> Path:
        unit = toolchain.folder_of({"kernel.cpp": _unit(source, entry)}) / "kernel.cpp"
        return toolchain.build(task, unit, flags, "kernel.o", reached).path

    try:
        return compile_as(source.entry)
    except CompileError as error:
        # On the device there is no C library, so an entry may be called sqrt or floor.
        if not re.search(rf"error: (conflicting|.*redeclared|redefinition).*\b{source.entry}\b", str(error)):
            raise
        return compile_as(f"{source.entry}_kernel")


def _unit(source: KernelSource, entry: str) -> str:
    core, architecture, named = ARCHITECTURES[source.family]
    defines = {"__CCE_AICORE__": str(core), "__NPU_ARCH__": str(architecture), named: "1", "__DAV_VEC__": "1"}
    defines["TILING_KEY_VAR"] = f"{source.key}UL"
    for define in source.defines:
        name, equals, value = define.partition("=")
        defines[name] = value if equals else "1"
    if entry != source.entry:
        defines[source.entry] = entry
    arguments = f"<{', '.join(source.template_arguments)}>" if source.template_arguments else ""
    lines = [
        *(f"#define {name} {value}" for name, value in defines.items()),
        source.prelude,
        f'#include "{source.file}"',
        'extern "C" __attribute__((visibility("default"))) void tilescope_entry(uint8_t** arguments, int64_t count) {',
        f"    tilescope::CallEntry({entry}{arguments}, arguments, count);",
        "}",
    ]
    return "\n".join(lines) + "\n"


def _line_of_entry(source: KernelSource) -> int:
    code = text.code_of(source.file)
    found = re.search(rf"\bvoid\s+{source.entry}\s*\(", code)
    return text.line_at(code, found.end()) if found else 1


def _empty_headers(names: Iterable[str]) -> Path:
    inside = {name for name in names if ".." not in name and not name.startswith("/")}
    folders = {str(parent) for name in inside for parent in Path(name).parents}
    return toolchain.folder_of(dict.fromkeys(inside - folders, ""))


def _explained(error: CompileError, folder: Path, absent: set[str]) -> OperatorError:
    explained = explain(error, folder)
    if named := re.search(r"error: static.assert.*(Tilescope lacks [\w' ]+)", str(error)):
        return Lacking(re.sub(r"^Tilescope lacks [^,]+", named[1], str(explained)).partition(" If CANN")[0])
    unknown = [name for name in absent if not (_VENDOR_HEADER.fullmatch(name) or _REPLACED.fullmatch(name))]
    unknown = sorted(name for name in unknown if not Path("/usr/include", name).exists())
    advice = f"\nNot found, and so read as empty: {words.listed(unknown)}. --include adds a folder." if unknown else ""
    return (Lacking if isinstance(explained, Lacking) else OperatorError)(f"{explained}{advice}")
