"""A kernel is built once for each chip family, key, combination of dtypes and set of constants, on first use."""

import os
from collections.abc import Iterator

from tilescope.base import reach
from tilescope.base.errors import Lacking, OperatorError
from tilescope.cpp.build import text
from tilescope.cpp.build.kernel_build import CPP_TYPES, BuiltKernel, KernelSource, build_kernel
from tilescope.cpp.build.line_counting import noting_blocks
from tilescope.cpp.build.toolchain import INCLUDE
from tilescope.cpp.opdef.codes import DTYPE_CODES, DTYPE_OF_CODE, FORMAT_CODES
from tilescope.cpp.opdef.folders import EntryPoint
from tilescope.cpp.opdef.host import Build, Host
from tilescope.cpp.opdef.keys import KeyParameter
from tilescope.cpp.opdef.prototype import Column
from tilescope.cpp.opdef.tiling_struct import kernel_structs, short_name


class KernelVariants:
    def __init__(self) -> None:
        self._made: dict[object, BuiltKernel | OperatorError] = {}

    def built(self, host: Host, family: str, key: int, column: Column) -> BuiltKernel:
        """Raises UndeclaredKey, or the OperatorError of a build that fails."""
        variant = family, key, repr(column), bool(reach.current()), *host.options.rewritten.items()
        made = self._made.get(variant)
        if made is None or (isinstance(made, BuiltKernel) and not os.path.exists(made.library)):
            try:
                source = self._source(host, family, key, column)
                made = build_kernel(noting_blocks(source) if reach.current() else source)
            except OperatorError as error:
                made = error
            self._made[variant] = made
        if isinstance(made, OperatorError):
            raise made.with_traceback(None)
        return made

    def _source(self, host: Host, family: str, key: int, column: Column) -> KernelSource:
        build, entry = host.build(family), host.folder.entry(family)
        decoded = build.keys.decode(key)
        self._check(host, entry, build)
        return KernelSource(
            folder=host.folder.path,
            file=entry.file,
            entry=entry.name,
            key=key,
            mix=build.keys.mix(key),
            family=family,
            template_arguments=tuple(_argument(*pair) for pair in decoded) if entry.is_template else (),
            defines=(*_defines(column), *host.options.defines),
            include_folders=(*host.options.include_folders, *host.folder.include_folders("op_kernel", family)),
            libraries=host.options.include_folders,
            prelude=_prelude(build, host.prototype.op_type, key),
            rewritten=host.options.rewritten,
        )

    def _check(self, host: Host, entry: EntryPoint, build: Build) -> None:
        place = text.place_in(host.folder.path, entry.file, entry.line)
        if entry.is_template and not build.keys.declared:
            raise OperatorError(f"{place}: {entry.name} is a template, but no ASCENDC_TPL_ARGS_DECL declares its key.")


def _argument(parameter: KeyParameter, value: int) -> str:
    if parameter.kind != "type":
        return str(value)
    if value not in DTYPE_OF_CODE:
        raise Lacking(f"dtype number {value}, which the key gives for {parameter.name}")
    return CPP_TYPES[DTYPE_OF_CODE[value]]


def _defines(column: Column) -> Iterator[str]:
    for name, dtype in column.dtypes.items():
        yield f"DTYPE_{name.upper()}={CPP_TYPES[dtype]}"
        yield f"ORIG_DTYPE_{name.upper()}={DTYPE_CODES[dtype]}"
        yield f"FORMAT_{name.upper()}={FORMAT_CODES[column.formats[name]]}"


def _prelude(build: Build, op_type: str, key: int) -> str:
    lines = [f'#include "{INCLUDE / "host" / "template_key_kernel.h"}"', kernel_structs(build.structs("-"))]
    if registered := build.structs(f"{op_type}_{key}") or build.structs(op_type):
        lines.append(f"using TilescopeTilingData = {short_name(registered[0])};")
    return "\n".join(lines) + "\n"
