"""REGISTER_TILING_DEFAULT holds for a whole kernel, wherever it stands: the vendor's build reads it in a first pass.

The stand-in declares an alias, which serves only the code after it. Other kernels get that first pass here too.
"""

import re
from collections.abc import Callable, Sequence

_REGISTERS = "REGISTER_TILING_DEFAULT"
_READS = re.compile(r"\bGET_TILING_DATA\s*\(")
_ALIAS = re.compile(r"\busing TilescopeTilingData \[\[maybe_unused\]\]\s*=([^;]+);")


def for_early_reads(codes: Sequence[str], preprocessed: Callable[[], str]) -> str:
    """Macros that give GET_TILING_DATA the registered struct, if a file uses it before any registration of its own."""
    is_early = any(_READS.search(code.partition(_REGISTERS)[0]) for code in codes)
    if not is_early or not any(_REGISTERS in code for code in codes):
        return ""
    lines = (line for line in preprocessed().splitlines() if not line.startswith("#"))
    structs = {" ".join(struct.split()) for struct in _ALIAS.findall(" ".join(lines))}
    if len(structs) != 1:
        return ""
    read = f"GET_TILING_DATA_WITH_STRUCT({structs.pop()}, name, tiling)"
    return f"\n#undef GET_TILING_DATA\n#define GET_TILING_DATA(name, tiling) {read}\n"
