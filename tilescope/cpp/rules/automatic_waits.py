"""The vendor's compiler adds the waits between vector calls and for the scalar pipe, unless a build turns that off."""

import re
from contextlib import suppress
from pathlib import Path

from tilescope.base.arithmetic import Array
from tilescope.base.families import CHIP_OF_SOC, FAMILIES
from tilescope.schedule.events import Kind

_OFF = re.compile(r"\(([^()]*(?:\bAUTO_SYNC\s+(?i:false)|--cce-auto-sync=off)[^()]*)\)")


def lacks_automatic_waits(folder: Path, family: str, rows: Array) -> bool:
    """Whether the kernel's own CMake files turn them off for this chip, and this run has calls that would get some."""
    if not any(_is_off(folder / part / "CMakeLists.txt", family) for part in ("", "op_host", "op_kernel")):
        return False
    kinds = (Kind.SCALAR_WORK,) if family == "950" else (Kind.SCALAR_WORK, Kind.VECTOR)  # its vector pipe keeps order
    return any((rows["kind"] == kind).any() for kind in kinds)


def _is_off(script: Path, family: str) -> bool:
    with suppress(OSError):
        for arguments in _OFF.findall(re.sub(r"#.*", "", script.read_text(errors="replace"))):
            named = CHIP_OF_SOC.keys() & re.findall(r"\w+", arguments.lower())
            if named & FAMILIES[family].socs.keys() or not named:
                return True
    return False
