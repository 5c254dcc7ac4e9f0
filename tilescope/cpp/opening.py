"""C++ operators as the registry holds them: compiled when first asked for, and again after a file is saved."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from tilescope.base.errors import OperatorError
from tilescope.cpp.build import toolchain
from tilescope.cpp.build.includes import Includes
from tilescope.cpp.companion import Companion, companion_paths, read_companion
from tilescope.cpp.declaring import GROUP, RANK, declare
from tilescope.cpp.opdef.folders import Folder, find_folders, single_file_refusal
from tilescope.cpp.opdef.host import Host
from tilescope.cpp.opdef.host_build import Options
from tilescope.model import user_files
from tilescope.model.declaration import Operator
from tilescope.model.registry import Listed, name_key
from tilescope.model.saves import FromFiles, Watch

Finish = Callable[[Operator, Watch], Operator]  # gives an operator the user's own tests


class NativeEntry(FromFiles[Operator]):
    compiled = True

    def __init__(self, folder: Folder, name: str, options: Options, finish: Finish) -> None:
        super().__init__(f"Compiling {name}")
        self.folder, self._options, self._finish = folder, options, finish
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
            companion = read_companion(found) if found.is_file() else Companion()
        finally:
            self._watch(user_files.imported_by(found))
        options = Options(
            (*self._options.include_folders, *(found.parent / path for path in companion.include_folders)),
            (*self._options.defines, *companion.defines),
        )
        searched = [*options.include_folders, *folder.include_folders("op_kernel", "A2")]
        self._watch(Includes(own, searched).watched)
        return self._finish(declare(self.listed.name, Host(folder, options), companion), self._watch)


def entries(
    path: Path, include_folders: Sequence[str | os.PathLike[str]], defines: Sequence[str], finish: Finish
) -> list[NativeEntry]:
    """The operators at or under a folder. Of several with one name, the second gets _2, and so on."""
    folders = find_folders(path) if path.is_dir() else []
    if not folders:
        raise _nothing_in(path)
    options = Options(tuple(Path(folder).expanduser().resolve() for folder in include_folders), tuple(defines))
    if absent := [folder for folder in options.include_folders if not folder.is_dir()]:
        raise OperatorError(f"There is no folder {absent[0]} to include from.")
    found: dict[str, NativeEntry] = {}
    for folder in folders:
        names = (folder.name if n == 1 else f"{folder.name}_{n}" for n in range(1, len(folders) + 1))
        name = next(name for name in names if name_key(name) not in found)
        found[name_key(name)] = NativeEntry(folder, name, options, finish)
    return list(found.values())


def _nothing_in(path: Path) -> OperatorError:
    if single := path if path.suffix == ".asc" else next(path.glob("*.asc"), None):
        return single_file_refusal(single)
    if not path.is_dir():
        return OperatorError(f"{path} is not an operator's folder. Give the one that has op_host/ and op_kernel/.")
    return OperatorError(
        f"{path} holds no operator: no __init__.py, and no op_host/ with an OP_ADD(...) in it or under it. "
        "`tilescope new NAME --cpp` writes one."
    )
