"""C++ operators as the registry holds them: compiled when first asked for, and again after a file is saved."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from tilescope.base import words
from tilescope.base.errors import OperatorError
from tilescope.cpp.build import toolchain
from tilescope.cpp.build.includes import Includes
from tilescope.cpp.companion import Companion, Tests, companion_paths, read_companion
from tilescope.cpp.declaring import GROUP, RANK, declare
from tilescope.cpp.opdef.folders import Folder, find_folders
from tilescope.cpp.opdef.host import Host
from tilescope.cpp.opdef.host_build import Options
from tilescope.cpp.programs.opening import kernels_under, program_entries
from tilescope.model import user_files
from tilescope.model.declaration import Operator
from tilescope.model.registry import Listed, OnDemand, name_key
from tilescope.model.saves import FromFiles


class NativeEntry(FromFiles[Operator]):
    compiled = True

    def __init__(self, folder: Folder, name: str, options: Options, tests: Tests) -> None:
        super().__init__(f"Compiling {name}")
        self.folder, self._options, self._tests = folder, options, tests
        self.listed = Listed(name, name, GROUP, RANK)

    def _prepare(self) -> None:
        toolchain.compiler()  # one may be installed at any time

    def _make(self) -> Operator:
        folder, sides = self.folder, ("op_host", "op_kernel")
        own = [file for side in sides for file in folder.files(side)]
        beside = companion_paths(folder)
        self._watch([*own, *beside, *(file.parent for file in own), *(folder.path / side for side in sides)])
        found = next(filter(Path.is_file, beside), beside[0])
        try:
            companion = read_companion(found, Companion) if found.is_file() else Companion()
        finally:
            self._watch(user_files.imported_by(found))
        options = Options(
            (*self._options.include_folders, *(found.parent / path for path in companion.include_folders)),
            (*self._options.defines, *companion.defines),
        )
        searched = [*options.include_folders, *folder.include_folders("op_kernel", "A2")]
        self._watch(Includes(own, searched, libraries=options.include_folders).watched)
        return self._tests.applied(declare(self.listed.name, Host(folder, options), companion), self._watch)


def entries(
    path: Path, include_folders: Sequence[str | os.PathLike[str]], defines: Sequence[str], tests: Tests
) -> Sequence[OnDemand]:
    """Those at or under a folder, or of a program. Of several with one name, the second gets _2, and so on."""
    options = Options(tuple(Path(folder).expanduser().resolve() for folder in include_folders), tuple(defines))
    if absent := [folder for folder in options.include_folders if not folder.is_dir()]:
        raise OperatorError(f"There is no folder {absent[0]} to include from.")
    if not path.exists():
        raise OperatorError(f"There is no file {path}. `tilescope new NAME --asc` writes one.")
    if not (folders := find_folders(path) if path.is_dir() else []):
        return program_entries(path, options, tests) or _refuse(path)
    found: dict[str, NativeEntry] = {}
    for folder in folders:
        names = (folder.name if n == 1 else f"{folder.name}_{n}" for n in range(1, len(folders) + 1))
        name = next(name for name in names if name_key(name) not in found)
        found[name_key(name)] = NativeEntry(folder, name, options, tests)
    return list(found.values())


def _refuse(path: Path) -> NoReturn:
    if below := [str(file) for file in kernels_under(path)]:
        raise OperatorError(
            f"{path} has no operator's folder, but it has kernels, as in {words.listed(below)}. "
            "Give --ops one such file, or its folder."
        )
    raise OperatorError(
        f"{path} holds no operator: no __init__.py, and no op_host/ with an OP_ADD(...) in it or under it. "
        "`tilescope new NAME --cpp` writes one."
    )
