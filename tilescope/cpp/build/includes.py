"""Lets operators include the vendor's headers, which are not there: the stand-ins come first, and these are empty."""

import glob
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from tilescope.base import words
from tilescope.base.errors import OperatorError
from tilescope.cpp.build import text, toolchain
from tilescope.cpp.build.cache import folder_of
from tilescope.cpp.build.diagnosis import explain

_VENDOR_HEADER = re.compile(
    r"(register|graph|exe_graph|runtime|tiling\w*|platform|log|utils?|op_common|op_host|ascendc|lib|\w+_api)/.*"
    r"|(\.\./)+inc/.*|kernel_tiling/.*|securec\.h|kernel_\w+\.h|infershape_\w+_util\.h|\w+"
)
_DEEPEST = "up/" * 8  # the stubs lie this far down, so that a name may climb with ../


class Includes:
    def __init__(self, files: Iterable[Path], folders: Sequence[Path], replaced: re.Pattern[str] | None = None) -> None:
        """`replaced` matches headers that repositories share and the stand-ins hold, so that theirs is not read."""
        self._folders, self._replaced = folders, replaced or re.compile("")
        self._moved: dict[str, Path] = {}
        self.reached, self._absent = text.follow_includes(files, folders, replaced)
        while moved := {name: path for name in self._absent - self._moved.keys() if (path := self._installed(name))}:
            self._moved |= moved
            self.reached, self._absent = text.follow_includes(
                dict.fromkeys([*self.reached, *moved.values()]), folders, replaced
            )

    def _installed(self, name: str) -> Path | None:
        """Kernels are built side by side without op_kernel/, so ../other/x.h means other/op_kernel/x.h."""
        found = re.fullmatch(r"(?:\.\./)+(\w+)/(.+)", name)
        if not found or found[1] == "inc":  # which is the vendor's own
            return None
        patterns = [f"{above}{found[1]}/op_kernel/{glob.escape(found[2])}" for above in ("", "*/")]
        return next((path for pattern in patterns for top in self._folders for path in top.glob(pattern)), None)

    def flags(self) -> list[str]:
        moved = {name: f'#include "{path}"\n' for name, path in self._moved.items()}
        first = _stubs(dict.fromkeys(filter(self._replaced.fullmatch, self._absent), "") | moved)
        last = _stubs(dict.fromkeys(self._absent, ""))  # after the system's, which must not be hidden
        return [*(f"-I{folder}" for folder in (first, *self._folders)), "-idirafter", str(last)]

    def explained(self, error: toolchain.CompileError, folder: Path, side: str) -> OperatorError:
        """A header of the user's own that is not found is the likeliest cause of whatever follows."""
        explained = explain(error, folder, side)
        absent = self._absent - self._moved.keys()
        unknown = [name for name in absent if not (_VENDOR_HEADER.fullmatch(name) or self._replaced.fullmatch(name))]
        if unknown := sorted(name for name in unknown if not Path("/usr/include", name).exists()):
            advice = f"Not found, and so read as empty: {words.listed(unknown)}. --include adds a folder to search."
            return explained.copied(f"\n{advice}")
        return explained


def _stubs(texts: Mapping[str, str]) -> Path:
    files = {os.path.normpath(_DEEPEST + name): said for name, said in texts.items() if not name.startswith("/")}
    folders = {str(parent) for name in files for parent in Path(name).parents}
    inside = {name: said for name, said in files.items() if name not in folders and not name.startswith("..")}
    return folder_of(inside | {f"{_DEEPEST}.keep": ""}) / _DEEPEST
