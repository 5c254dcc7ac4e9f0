"""Builds a kernel so that it notes each basic block that it enters."""

from dataclasses import replace
from pathlib import Path

from tilescope.cpp.build import toolchain
from tilescope.cpp.build.kernel_build import KernelSource

_HOOK = Path(__file__).resolve().with_name("reach_hook.cpp")


def noting_blocks(source: KernelSource) -> KernelSource:
    hook = toolchain.build("Compiling the kernel", _HOOK, ["-std=c++17", "-O2", "-fPIC", "-c"], "hook.o").path
    flag = "-fsanitize-coverage=trace-pc" + (",no-prune" if toolchain.compiler().is_clang else "")
    return replace(source, flags=(*source.flags, flag), linked=(*source.linked, str(hook)))
