"""CANN's numbers and names for dtypes, formats and chips."""

import re
from typing import NamedTuple

from tilescope.cpp.build.toolchain import INCLUDE


class Dtype(NamedTuple):
    name: str
    code: int


# The header is the one table of codes, for C++ and Python alike.
_CODES = {name: int(code) for name, code in re.findall(r"X\((\w+), (\d+)", (INCLUDE / "host" / "codes.h").read_text())}
_NAMES = {"DT_FLOAT": "float32", "DT_FLOAT16": "float16", "DT_BF16": "bfloat16", "DT_DOUBLE": "float64"}
_NAMES |= {f"DT_{sign}INT{bits}": f"{sign.lower()}int{bits}" for sign in ("", "U") for bits in (8, 16, 32, 64)}
_NAMES |= {"DT_BOOL": "bool"}

DTYPES = {theirs: Dtype(ours, _CODES[theirs]) for theirs, ours in _NAMES.items()}
DTYPE_CODES = dict(DTYPES.values())
DTYPE_OF_CODE = {code: name for name, code in DTYPE_CODES.items()}
FORMAT_CODES = {name.removeprefix("FORMAT_"): code for name, code in _CODES.items() if name.startswith("FORMAT_")}
ARCHITECTURES = {"A2": 2201, "A3": 2201, "950": 3510, "310P": 2002, "310B": 3002}
CHIP_OF_SOC = {
    "ascend910b": "910B2",
    "ascend910_93": "910_9391",
    "ascend950": "950PR_9589",
    "ascend910_95": "950PR_9589",
    "ascend310p": "310P3",
    "ascend310b": "310B1",
}


def system_workspace(family: str) -> int:
    """The bytes at the start of the workspace that the framework keeps for itself."""
    return (2 if family.startswith("310") else 16) * 2**20
