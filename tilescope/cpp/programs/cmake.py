"""What a CMakeLists.txt plainly says of a program's build. It is read, never run."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tilescope.base.chips import Chip, find_chip
from tilescope.base.errors import BadInput
from tilescope.base.families import FAMILIES

FILE_NAME = "CMakeLists.txt"
_COMMAND = re.compile(r'^\s*(\w+)\s*\(((?:"[^"]*"|[^()"]|\([^()]*\))*)\)', re.MULTILINE)
_WORD = re.compile(r'"([^"]*)"|(\S+)')
_DEFINE = re.compile(r"(?:-D)?([A-Za-z_]\w*(?:=[^$]+)?)")
_SCOPES = ("PRIVATE", "PUBLIC", "INTERFACE")
_CHIP_OF_ARCH = {str(one.npu_arch): chip for one in reversed(FAMILIES.values()) for chip in one.socs.values()}


class BuildSettings(NamedTuple):
    chip: Chip | None = None
    defines: tuple[str, ...] = ()
    include_folders: tuple[Path, ...] = ()
    unset: tuple[str, ...] = ()  # macros whose values it leaves to whoever runs it


def settings_in(folder: Path) -> BuildSettings:
    try:
        script = (folder / FILE_NAME).read_text(errors="replace")
    except OSError:
        return BuildSettings()
    commands = list(_unconditional(re.sub(r'("[^"\n]*")|#.*', r"\1", script)))
    values: defaultdict[str, list[str]] = defaultdict(list)
    for command, words in commands:
        if command == "set" and len(words) > 1 and not ("CACHE" in words and values[words[0]]):
            values[words[0]].append(words[1])
    known = {name: given[0] for name, given in values.items() if len(set(given)) == 1}
    known |= dict.fromkeys(("CMAKE_CURRENT_SOURCE_DIR", "CMAKE_SOURCE_DIR", "CMAKE_CURRENT_LIST_DIR"), str(folder))

    def arguments(ending: str) -> list[str]:
        """Without the target that the command is for."""
        given = [w for name, words in commands if name.endswith(ending) for w in words[name.startswith(("t", "as")) :]]
        return [
            re.sub(r"\$\{(\w+)\}", lambda found: known.get(found[1], found[0]), w) for w in given if w not in _SCOPES
        ]

    defines = arguments("definitions")
    return BuildSettings(
        _chip(arguments("compile_options"), known),
        tuple(found[1] for found in map(_DEFINE.fullmatch, defines) if found),
        tuple(path.resolve() for word in arguments("include_directories") if (path := folder / word).is_dir()),
        tuple(found[1] for word in defines if (found := re.fullmatch(r"(?:-D)?(\w+)=\$\{\w+\}", word))),
    )


def _unconditional(script: str) -> Iterator[tuple[str, list[str]]]:
    """The commands outside every if(), but for those that give a variable its default."""
    open_conditions: list[bool] = []
    for name, inside in _COMMAND.findall(script):
        command, words = name.lower(), [quoted or bare for quoted, bare in _WORD.findall(inside)]
        if command == "if":
            open_conditions.append(not (words[:2] == ["NOT", "DEFINED"] or (words[:1] == ["NOT"] and len(words) == 2)))
        elif command in ("else", "elseif"):
            open_conditions[-1:] = [True]
        elif command == "endif":
            del open_conditions[-1:]
        elif not any(open_conditions):
            yield command, words


def _chip(options: list[str], known: dict[str, str]) -> Chip | None:
    with suppress(BadInput):
        return find_chip(known.get("SOC_VERSION", ""))
    stated = re.findall(r"npu-arch=dav-(\d+)", " ".join(options))
    archs = set(stated or re.findall(r"dav-(\d+)", known.get("CMAKE_ASC_ARCHITECTURES", "")))
    return find_chip(_CHIP_OF_ARCH[arch]) if len(archs) == 1 and (arch := archs.pop()) in _CHIP_OF_ARCH else None
