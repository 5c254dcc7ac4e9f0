"""One kernel, launched from Python: in a test or a notebook."""

import os
import sys
from collections.abc import Mapping, Sequence
from typing import Any

from tilescope.base.errors import OperatorError
from tilescope.engine.running import Run, run
from tilescope.model.tensors import Out

_Path = str | os.PathLike[str]


class Kernel:
    """It is built once. `launch` may be called any number of times."""

    def __init__(
        self,
        source: _Path | Sequence[_Path],
        entry: str | None = None,
        *,
        soc: str | None = None,
        defines: Sequence[str] | Mapping[str, object] = (),
        include_folders: Sequence[_Path] = (),
        constants: Mapping[str, object] | None = None,
    ) -> None:
        """`entry` is such as "scaled_clip<float, 256>". A source with one plain kernel needs none."""
        if sys.platform != "linux":
            raise OperatorError("C++ kernels need Linux. Use WSL on Windows, and a Linux container on macOS.")
        from tilescope.cpp.programs.binding import OfferedKernel  # which most programs never need
        from tilescope.cpp.programs.sources import ProgramSource

        macros = [f"{name}={value}" for name, value in defines.items()] if isinstance(defines, Mapping) else defines
        program = ProgramSource.of(_listed(source), soc, _listed(macros), _listed(include_folders))
        self._offered = OfferedKernel(program.with_constants(constants or {}), entry)

    def __repr__(self) -> str:
        return f"<kernel {self._offered.signature}>"

    def launch(self, *blocks_and_arguments: Any) -> Run:
        """After the block count: arrays for pointers, numbers for scalars, dicts for structs. Arrays are updated."""
        from tilescope.cpp.programs.arrays import launch_on_arrays
        from tilescope.engine.executing import plan_of

        launched = launch_on_arrays(self._offered, blocks_and_arguments)
        print(launched.ran.printed, end="")
        made = plan_of(launched)
        _ = made.schedule  # so that a run which a limit has stopped is not taken for a whole one
        return run(made)


def _listed(given: Any) -> Sequence[Any]:
    return [given] if isinstance(given, str | os.PathLike) else list(given)


kernel = Kernel


def out(array: Any) -> Out:
    """Marks an array that the kernel must fill, and whose contents it may not read first."""
    return Out(array)
