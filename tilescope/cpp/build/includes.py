"""Lets operators include the vendor's headers, which are not there: the stand-ins come first, and these are empty.

Any other header that is not found stops the build, as it would on a device.
"""

import glob
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from tilescope.base.errors import Lacking, OperatorError
from tilescope.cpp.build import text, toolchain
from tilescope.cpp.build.cache import folder_of
from tilescope.cpp.build.diagnosis import explain
from tilescope.cpp.build.libraries import Libraries
from tilescope.cpp.build.vendor_headers import is_vendors

_NOT_FOUND = re.compile(r"^(.+?):(\d+):\d+: fatal error: '?(.+?)(?:: No such file|' file not found)", re.MULTILINE)
_DEEPEST = "up/" * 8  # the stubs lie this far down, so that a name may climb with ../


class Includes:
    def __init__(
        self,
        files: Iterable[Path],
        folders: Sequence[Path],
        replaced: re.Pattern[str] | None = None,
        libraries: Sequence[Path] = (),
    ) -> None:
        """`replaced` matches headers that repositories share and the stand-ins hold, so that theirs is not read.

        `libraries` are those of the folders that the user has named. They are searched all the way down.
        """
        self._folders, self.libraries = folders, Libraries(libraries)
        self._replaced = re.compile("|".join([replaced.pattern if replaced else "", *self.libraries.held_names()]))
        self._moved: dict[str, Path] = {}
        files = list(files)
        while True:
            starts = dict.fromkeys([*files, *self._moved.values()])
            self.reached, self._absent = text.follow_includes(starts, folders, self._replaced)
            unknown = sorted(name for name in self._absent - self._moved.keys() if not self._replaced.fullmatch(name))
            moved = {name: path for name in unknown if (path := self._installed(name) or self.libraries.header(name))}
            if not moved:
                break
            self._moved |= moved

    @property
    def watched(self) -> list[Path]:
        """With the files that the environment leads the compiler to, and the places where a missing one may appear."""
        folders = [*self._folders, *toolchain.searched_folders()]
        missing = [name for name in self._absent if "." in name and not self._is_stubbed(name)]
        places = [folder / name for name in missing for folder in folders]
        return [*self.reached, *places, *text.follow_includes(filter(Path.is_file, places), folders)[0]]

    def located(self, file: Path, name: str) -> Path | None:
        """The user's file that an #include in `file` names."""
        searched = [file.parent] if self._replaced.fullmatch(name) else [file.parent, *self._folders]
        found = next((folder / name for folder in searched if (folder / name).is_file()), self._moved.get(name))
        return found and found.resolve()

    def _is_stubbed(self, name: str) -> bool:
        return is_vendors(name) or bool(self._replaced.fullmatch(name))

    def _installed(self, name: str) -> Path | None:
        """Kernels are built side by side without op_kernel/, so ../other/x.h means other/op_kernel/x.h.

        That holds for a repository's common/inc/ too.
        """
        found = re.fullmatch(r"(?:\.\./)+(\w+)/(.+)", name)
        if not found:
            return None
        patterns = [f"{above}{found[1]}/op_kernel/{glob.escape(found[2])}" for above in ("", "*/")]
        return next((path for pattern in patterns for top in self._folders for path in top.glob(pattern)), None)

    def flags(self) -> list[str]:
        moved = {name: f'#include "{path}"\n' for name, path in self._moved.items()}
        # They come before CPATH, which may name a real CANN.
        stubs = _stubs(dict.fromkeys(filter(self._is_stubbed, self._absent), "") | moved)
        return [f"-I{folder}" for folder in (stubs, *self._folders)]

    def explained(self, error: toolchain.CompileError, folder: Path, side: str) -> OperatorError:
        explained = explain(error, folder, side)
        if isinstance(explained, Lacking) or not (found := _NOT_FOUND.search(str(error))):
            return explained
        return OperatorError(
            f"{text.place_in(folder, found[1], int(found[2]))} includes {found[3]}, which is not found. "
            "Add its folder with --include. If it is one of CANN's, put an empty file of that name there."
        )


def _stubs(texts: Mapping[str, str]) -> Path:
    files = {os.path.normpath(_DEEPEST + name): said for name, said in texts.items() if not name.startswith("/")}
    folders = {str(parent) for name in files for parent in Path(name).parents}
    inside = {name: said for name, said in files.items() if name not in folders and not name.startswith("..")}
    return folder_of(inside | {f"{_DEEPEST}.keep": ""}) / _DEEPEST
