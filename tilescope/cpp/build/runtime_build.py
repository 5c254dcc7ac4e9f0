"""Builds the runtime, once for each compiler and kind of processor. A part that few kernels need is built apart."""

import platform
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

from tilescope.cpp.build import extensions, toolchain
from tilescope.cpp.build.cache import folder_of

RUNTIME = Path(__file__).resolve().parents[1] / "runtime"
ONCE = "Building the kernel runtime (only the first time)"
# Fortified builds refuse a jump from one stack to another, which is how a kernel is stopped.
_FLAGS = (
    *("-std=c++17", "-fPIC", "-U_FORTIFY_SOURCE", "-fno-semantic-interposition", "-fno-omit-frame-pointer"),
    *("-fvisibility-inlines-hidden", "-ftree-vectorize", "-fno-math-errno", "-fno-trapping-math", "-ffp-contract=off"),
)
_LOOPS = ("formulas.cpp", "numbers.cpp", "rounding.cpp")
_WIDER_INSTRUCTIONS = ("avx2", "f16c")  # and not FMA, which would change results


@cache
def processor_flags(description: Path = Path("/proc/cpuinfo")) -> tuple[str, ...]:
    """Flags name a build, so processors that share a cache each get their own. Every AArch64 has what is needed."""
    with suppress(OSError):
        if platform.machine() == "x86_64" and (cores := re.findall(r"(?m)^flags\s*:(.*)", description.read_text())):
            return tuple(f"-m{name}" for name in _WIDER_INSTRUCTIONS if all(name in has.split() for has in cores))
    return ()


def build_runtime(more_flags: Sequence[str] = (), meanwhile: Callable[[], object] = tuple) -> Path:
    """`meanwhile` is another build, which runs beside these."""
    files = [file for file in RUNTIME.rglob("*.cpp") if file.parent.name not in ("cube", *extensions.NAMES)]
    loops = [file for file in files if file.name in _LOOPS]
    calls = [file for file in files if file.parent.parent.name == "ops" and file not in loops]
    machine = [file for file in files if file not in (*calls, *loops)]
    # -O2 takes twice as long for the machine and for the loops, and makes them no quicker.
    levels, flags = ((calls, "-O2"), (machine, "-O1"), (loops, "-O1")), [*_FLAGS, *processor_flags(), *more_flags]
    units = [partial(_compiled, ONCE, unit, [level, *flags]) for unit, level in levels]
    first, *others, _ = toolchain.side_by_side(*units, meanwhile)
    return toolchain.build(ONCE, first, [*others, *more_flags, "-shared", "-lrt"], "runtime.so").path


def build_cube_runtime(runtime: Path) -> Path:
    task, files = "Building the runtime for Cube cores (only the first time)", _files_of("cube")
    units = [[file for file in files if file.name.startswith("matmul") == is_matmul] for is_matmul in (True, False)]
    flags = ["-O2", *_FLAGS, "-ffp-contract=fast"]
    first, *others = toolchain.side_by_side(*(partial(_compiled, task, unit, flags) for unit in units))
    return toolchain.build(task, first, [*others, runtime, "-shared"], "cube.so").path


def build_extension(name: str, runtime: Path) -> Path:
    task = "Building the runtime for the 950 (only the first time)"
    compiled = _compiled(task, _files_of(name), ["-O2", *_FLAGS, *processor_flags()])
    return toolchain.build(task, compiled, [runtime, "-shared"], f"{name}.so").path


def _files_of(part: str) -> list[Path]:
    return list((RUNTIME / "ops" / part).glob("*.cpp"))


def _compiled(task: str, files: Iterable[Path], flags: Sequence[str]) -> Path:
    """As one unit, so that their headers are read once."""
    unit = folder_of({"runtime.cpp": "".join(f'#include "{file}"\n' for file in sorted(files))}) / "runtime.cpp"
    return toolchain.build(task, unit, [*flags, "-c"], "runtime.o").path
