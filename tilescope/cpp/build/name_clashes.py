"""A kernel may declare a name that the stand-ins or the C library have too, and that its own chip and CANN do not."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from tilescope.cpp.build import text

_CLASH = re.compile(r"(?=.*(?:ambiguous|redefinition|conflict|redeclared)).*?'([^'(=]+)")
_CONSTANT = re.compile(r"\bconst(?:expr)?\s+\w+\s+(M_\w+|NAN|INFINITY|(?:FLT|DBL|U?INT\d*)_[A-Z]+)\s*=")


def rename_clashing_symbols(errors: str, files: Iterable[Path]) -> str:
    """Macros, to go before the kernel's files, that rename each of its symbols that the errors show to clash."""
    macros = {name for file in files for name in _CONSTANT.findall(text.code_of(file))}
    undefined = [f"#undef {name}\n" for name in sorted(macros)]
    return "".join([*undefined, *(f"#define {name} own_{name}\n" for name in sorted(set(_clashing(errors))))])


def _clashing(errors: str) -> Iterator[str]:
    for told in errors.split("error: ")[1:]:
        if (clash := _CLASH.match(told)) and "/include/" in told:
            yield from re.findall(r"\w+", clash[1])[-1:]
