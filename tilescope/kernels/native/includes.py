"""Lets operators include the vendor's headers, which are not there: the stand-ins come first, and these are empty."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from tilescope.base import words
from tilescope.base.errors import OperatorError
from tilescope.kernels.native import text, toolchain
from tilescope.kernels.native.diagnosis import explain

_VENDOR_HEADER = re.compile(
    r"(register|graph|exe_graph|runtime|tiling\w*|platform|log|utils?|op_common|op_host|ascendc|lib|\w+_api)/.*"
    r"|kernel_tiling/.*|securec\.h|kernel_\w+\.h|infershape_\w+_util\.h|\w+"
)


class Includes:
    def __init__(self, files: Iterable[Path], folders: Sequence[Path], replaced: re.Pattern[str]) -> None:
        """`replaced` matches headers that repositories share and the stand-ins hold, so that theirs is not read."""
        self._folders, self._replaced = folders, replaced
        self.reached, self._absent = text.follow_includes(files, folders, replaced)

    def flags(self) -> list[str]:
        first = _empty_headers(filter(self._replaced.fullmatch, self._absent))
        return [*(f"-I{folder}" for folder in (first, *self._folders)), "-idirafter", str(_empty_headers(self._absent))]

    def explained(self, error: toolchain.CompileError, folder: Path, side: str) -> OperatorError:
        """A header of the user's own that is not found is the likeliest cause of whatever follows."""
        explained = explain(error, folder, side)
        unknown = [
            name for name in self._absent if not (_VENDOR_HEADER.fullmatch(name) or self._replaced.fullmatch(name))
        ]
        if unknown := sorted(name for name in unknown if not Path("/usr/include", name).exists()):
            advice = f"Not found, and so read as empty: {words.listed(unknown)}. --include adds a folder to search."
            return type(explained)(f"{explained}\n{advice}")
        return explained


def _empty_headers(names: Iterable[str]) -> Path:
    inside = {name for name in names if ".." not in name and not name.startswith("/")}
    folders = {str(parent) for name in inside for parent in Path(name).parents}
    return toolchain.folder_of(dict.fromkeys(inside - folders, ""))
