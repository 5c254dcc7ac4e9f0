"""Finds the operators in a folder, and each one's files, without compiling anything."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from tilescope.base import words
from tilescope.base.chips import find_chip
from tilescope.base.errors import Lacking, OperatorError
from tilescope.base.families import CHIP_OF_SOC, FAMILIES
from tilescope.cpp.build import text
from tilescope.cpp.opdef import cmake

_NOT_SEARCHED = re.compile(r"\..*|build|build_out|third_party|node_modules|__pycache__")
_NOT_COMPILED = re.compile(r"op_api|aclnn.*|tests?|ut|config|\..*")
_REGISTERED = re.compile(r"\b(?:OP_ADD|IMPL_OP\w*)\s*\(\s*(\w+)")
_FORMAT_TEST = re.compile(r"(?:[=!]=|\bcase\b)\s*(?:\w+::)*FORMAT_(\w+)")
_ENTRY = re.compile(r"(?P<head>template\s*<[^;{}]*>[^;{}]*?)?\b__global__\b[^;{}]*?\bvoid\s+(?P<name>\w+)\s*\(")


class EntryPoint(NamedTuple):
    """A kernel's __global__ function."""

    file: Path
    line: int
    name: str
    is_template: bool


@dataclass(frozen=True)
class Folder:
    """One operator of a folder that has op_host/ and op_kernel/. Most folders hold only one."""

    path: Path
    op_type: str  # the OpDef's name
    link: Path | None = None  # by which it was found, if that is not where it lies

    @property
    def name(self) -> str:
        return words.snake_case(self.op_type)

    def files(self, side: str) -> list[Path]:
        return _files(self.path / side, text.SOURCE_SUFFIXES + text.HEADER_SUFFIXES)

    def host_sources(self, family: str) -> list[Path]:
        sources = [file for file in _files(self.path / "op_host", text.SOURCE_SUFFIXES) if self._is_mine(file)]
        sources = _for_family(sources, family)
        if any(re.search(r"\b(?:IMPL_OP_OPTILING|SetTiling)\b", text.code_of(file)) for file in sources):
            return sources
        named = re.compile(rf"\b{self.op_type}\b")
        return sources + [file for file in self.sources_elsewhere(family) if named.search(text.code_of(file))]

    def sources_elsewhere(self, family: str) -> list[Path]:
        """Host sources outside op_host/ that its CMakeLists.txt adds, but for other operators' OpDefs."""
        found = [
            file
            for path in cmake.named_paths(self.path)
            for file in _for_family(_files(path, text.SOURCE_SUFFIXES) if path.is_dir() else [path], family)
        ]
        return [file for file in dict.fromkeys(found) if not re.search(r"\bOP_ADD\b", text.code_of(file))]

    def likely_families(self) -> list[str]:
        """Those of the chips that the host's text names, which only running its OpDef can confirm."""
        code = "\n".join(map(text.code_of, _files(self.path / "op_host", text.SOURCE_SUFFIXES)))
        socs = re.findall(r'\bAddConfig\s*\(\s*"(\w+)"', code)
        named = [find_chip(CHIP_OF_SOC[soc]).family for soc in map(str.lower, socs) if soc in CHIP_OF_SOC]
        return sorted(dict.fromkeys(named or ["A2", "950"]), key=self.has_own_kernel)

    def tested_formats(self) -> set[str]:
        """Those with which the host's text compares a format."""
        return {name for file in self.files("op_host") for name in _FORMAT_TEST.findall(text.code_of(file))}

    def has_own_kernel(self, family: str) -> bool:
        """Whether this is the 950, and has kernel files for itself. Those are the likeliest to meet a gap of ours."""
        return family == "950" and any(map(_is_for_950, self.files("op_kernel")))

    def _is_mine(self, file: Path) -> bool:
        registered = _REGISTERED.findall(text.code_of(file))
        return not registered or self.op_type in registered

    def entry(self, family: str) -> EntryPoint:
        entries = [entry for file in _files(self.path / "op_kernel", text.SOURCE_SUFFIXES) for entry in _entries(file)]
        named = [entry for entry in entries if _letters(entry.name) == _letters(self.op_type)] or entries
        if not named:
            if single := _files(self.path / "op_kernel", (".asc",)):
                detail = "Name it .cpp, or give --ops a program that launches it."
                raise Lacking(f"operator folders whose kernel is an .asc file, such as {single[0]}", detail=detail)
            raise OperatorError(f"{self.path / 'op_kernel'} has no .cpp file with a __global__ function.")
        files = _for_family([entry.file for entry in named], family)
        fitting = [entry for entry in named if entry.file in files]
        # Beside a template, a plain function of the same name is under an #if, for the operator's own tests.
        return min(fitting, key=lambda entry: (_is_for_950(entry.file) != (family == "950"), not entry.is_template))

    def include_folders(self, side: str, family: str) -> list[Path]:
        """As the vendor's builds search: the operator's own folders, those beside it, and its repository's."""
        own = dict.fromkeys(file.parent for file in _for_family(self.files(side), family))
        other = self.path / ("op_kernel" if side == "op_host" else "op_host")
        folders = [self.path / side, *own, self.path, other, self.path.parent]
        if side == "op_host":
            folders += [path if path.is_dir() else path.parent for path in cmake.named_paths(self.path)]
        if root := next((above for above in self.path.parents if (above / "common" / "inc").is_dir()), None):
            folders += [root / "common" / "inc", root / "common" / "inc" / side, root / "common", root]
        return [folder for folder in dict.fromkeys(folders) if folder.is_dir()]


def find_folders(top: Path) -> list[Folder]:
    """The operators at or under a folder, in the order of their paths."""
    if top.name in ("op_host", "op_kernel"):
        top = top.parent
    return [
        Folder(path.resolve(), op_type, path if path.is_symlink() else None)
        for path in _operator_paths(top)
        for op_type in _op_types(path)
    ]


def _walk(top: Path) -> Iterator[tuple[str, list[str], list[str]]]:
    """Through links too, but to no folder twice, and not back up to one that holds `top`."""
    seen = set(top.resolve().parents)
    for path, folders, names in os.walk(top, followlinks=True):
        if (real := Path(path).resolve()) in seen:
            folders.clear()
        else:
            seen.add(real)
            yield path, folders, names


def _operator_paths(top: Path) -> Iterator[Path]:
    for path, names, _ in _walk(top):
        if "op_host" in names:
            yield Path(path)
            names[:] = [name for name in names if name not in ("op_host", "op_kernel", "tests")]
        names[:] = sorted(name for name in names if not _NOT_SEARCHED.fullmatch(name))


def _op_types(path: Path) -> list[str]:
    codes = map(text.code_of, _files(path / "op_host", text.SOURCE_SUFFIXES))
    return list(dict.fromkeys(name for code in codes for name in re.findall(r"\bOP_ADD\s*\(\s*(\w+)", code)))


def _files(top: Path, suffixes: tuple[str, ...]) -> list[Path]:
    found = []
    for path, folders, names in _walk(top):
        folders[:] = [name for name in folders if not _NOT_COMPILED.fullmatch(name)]
        found += [Path(path, name) for name in names if name.endswith(suffixes) and not _NOT_COMPILED.fullmatch(name)]
    return sorted(found)


def _entries(file: Path) -> Iterator[EntryPoint]:
    code = text.code_of(file)
    for found in _ENTRY.finditer(code):
        yield EntryPoint(file, text.line_at(code, found.end()), found["name"], bool(found["head"]))


def _letters(name: str) -> str:
    return name.replace("_", "").lower()


def _variant(file: Path) -> str | None:
    found = re.findall(r"\barch\d\d\b", "/".join(file.parts[-3:-1]))
    return found[-1] if found else None


def _is_for_950(file: Path) -> bool:
    included = set(re.findall(r'#\s*include\s*"[./]*(arch\d\d)/', text.code_of(file)))
    return _variant(file) == "arch35" or file.stem.endswith("_apt") or included == {"arch35"}


def _for_family(files: Sequence[Path], family: str) -> list[Path]:
    """Of folders such as arch22/ and arch35/, only one is built. So is only one of two files that add a tiling."""
    variants = sorted({variant for file in files if (variant := _variant(file))})
    if not variants:
        return list(files)
    wanted = FAMILIES[family].source_folder
    chosen = wanted if wanted in variants else variants[0]
    special = [file for file in files if _variant(file) == chosen]
    shared = [file for file in files if _variant(file) is None]
    if any(map(_adds_tiling, special)) and any(map(_adds_tiling, shared)):
        return [file for file in shared if not _adds_tiling(file)] + special if chosen == wanted else shared
    return shared + special


def _adds_tiling(file: Path) -> bool:
    return bool(re.search(r"\bIMPL_OP_OPTILING\b", text.code_of(file)))
