"""CANN's numbers and names for dtypes and formats."""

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
