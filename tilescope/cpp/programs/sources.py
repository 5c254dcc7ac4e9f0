"""A program as its files, and what their text says of its kernels."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from tilescope.base import words
from tilescope.base.brackets import enclosed, split_arguments
from tilescope.base.chips import Chip, find_chip
from tilescope.base.errors import BadInput
from tilescope.base.lazy import lazy
from tilescope.cpp.build import text
from tilescope.cpp.build.constants import constants_in
from tilescope.cpp.build.includes import Includes
from tilescope.cpp.programs import cmake
from tilescope.model.constants import Constants

SUFFIXES = (".asc", *text.SOURCE_SUFFIXES)
_USUAL_CHIP = "910B2"
_KERNEL = re.compile(r"\b__global__\b[^;{}]*?\bvoid\s+(?:__\w+__\s+)*(\w+)\s*\(")
_LONGEST_HEAD = 1000
_MAIN = re.compile(r"\b(?:int|int32_t|auto)\s+main\s*\(")
PathLike = str | os.PathLike[str]


class Signature(NamedTuple):
    """A kernel as it is written."""

    name: str
    file: Path
    parameters: Sequence[str]
    template: str = ""  # its parameters, if it is one

    def __str__(self) -> str:
        return f"{self.name}({', '.join(self.parameters)})"

    @property
    def names(self) -> list[str]:
        """Empty for a parameter that has none."""
        declarators = (re.fullmatch(r".*[\w>][\s*&]+(\w+)\s*", one.partition("=")[0]) for one in self.parameters)
        return [found[1] if found else "" for found in declarators]


@dataclass(frozen=True)
class ProgramSource:
    files: tuple[Path, ...]
    chip: Chip  # with the cores and UB that it is to have
    defines: tuple[str, ...] = ()
    include_folders: tuple[Path, ...] = ()
    values: Mapping[str, int] = field(default_factory=dict)  # of the constants that are set
    notes: tuple[str, ...] = ()  # on what was taken from elsewhere
    undefined: tuple[str, ...] = ()  # macros that its own build would ask for

    @classmethod
    def of(
        cls,
        paths: Sequence[PathLike],
        soc: str | None = None,
        defines: Sequence[str] = (),
        include_folders: Sequence[PathLike] = (),
    ) -> "ProgramSource":
        """A folder stands for the sources in it. A CMakeLists.txt beside the first fills in what is not given."""
        files = tuple(dict.fromkeys(file for path in paths for file in _sources_at(Path(path))))
        folders = tuple(Path(folder).expanduser().resolve() for folder in include_folders)
        if absent := [folder for folder in folders if not folder.is_dir()]:
            raise BadInput(f"There is no folder {absent[0]} to include from.")
        stated, given = cmake.settings_in(files[0].parent), {define.partition("=")[0] for define in defines}
        taken = [define for define in stated.defines if define.partition("=")[0] not in given]
        chip = find_chip(soc) if soc else stated.chip or find_chip(_USUAL_CHIP)
        named = [*([f"the chip {chip.name}"] if stated.chip and not soc else []), *taken]
        return cls(
            files,
            chip,
            (*defines, *taken),
            (*folders, *stated.include_folders),
            notes=(f"{cmake.FILE_NAME} gives {words.listed(named)}.",) if named else (),
            undefined=tuple(name for name in stated.unset if name not in given),
        )

    def with_constants(self, given: Mapping[str, object]) -> "ProgramSource":
        return replace(self, values=self.constants.read(given, self.files[0].name)) if given else self

    @property
    def folder(self) -> Path:
        return Path(os.path.commonpath([file.parent for file in self.files]))

    @property
    def searched(self) -> tuple[Path, ...]:
        return tuple(dict.fromkeys([*self.include_folders, *(file.parent for file in self.files)]))

    @lazy
    def includes(self) -> Includes:
        return Includes(self.files, self.searched)

    @lazy
    def constants(self) -> Constants:
        return constants_in(self.includes.reached, self.folder, self.defines)

    @lazy
    def kernels(self) -> dict[str, Signature]:
        return kernels_in(self.includes.reached)

    @property
    def has_main(self) -> bool:
        return any(map(has_main, self.includes.reached))


def has_main(file: Path) -> bool:
    return bool(_MAIN.search(text.code_of(file)))


def kernels_in(files: Iterable[Path]) -> dict[str, Signature]:
    """By name. A definition wins over a declaration."""
    kernels: dict[str, Signature] = {}
    for file in files:
        code = text.code_of(file)
        for found in _KERNEL.finditer(code):
            inside = enclosed(code, found.end() - 1)
            is_defined = code[found.end() + len(inside) + 1 :].lstrip().startswith("{")
            if is_defined or found[1] not in kernels:
                head = re.split(r"[;{}]", code[max(0, found.start() - _LONGEST_HEAD) : found.start()])[-1]
                template = re.search(r"\btemplate\s*<(.*)>", " ".join(head.split()))
                kernels[found[1]] = Signature(found[1], file, _parameters(inside), template[1] if template else "")
    return kernels


def _parameters(inside: str) -> list[str]:
    listed: list[str] = []
    for part in split_arguments(" ".join(inside.split())):
        if listed and listed[-1].count("<") > listed[-1].count(">"):  # a comma between template arguments
            listed[-1] += f", {part}"
        elif part != "void":
            listed.append(part)
    return listed


def sources_in(folder: Path) -> list[Path]:
    """Without those that another includes."""
    files = sorted(file.resolve() for file in folder.iterdir() if file.suffix in SUFFIXES and file.is_file())
    included = {other for file in files for other in text.follow_includes([file], [])[0][1:]}
    return sorted((file for file in files if file not in included), key=lambda file: not has_main(file))


def _sources_at(given: Path) -> list[Path]:
    path = given.expanduser().resolve()
    if not path.exists():
        raise BadInput(f"There is no file {given}.")
    files = sources_in(path) if path.is_dir() else [path]
    if not files or files[0].suffix not in (*SUFFIXES, *text.HEADER_SUFFIXES):
        raise BadInput(f"{given} is no C++ source, and holds none. Give {words.listed(SUFFIXES, 'or')} files.")
    if len(mains := [file.name for file in files if has_main(file)]) > 1:
        raise BadInput(f"{given} holds several programs: {words.listed(mains)}. Name the files of one.")
    return files
