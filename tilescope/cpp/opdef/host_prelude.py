"""The part of the host's stand-ins that is written for each operator, from the names that its text uses."""

import re
from collections.abc import Iterator, Sequence

from tilescope.base.brackets import enclosed
from tilescope.cpp.build import text
from tilescope.cpp.build.toolchain import INCLUDE

_STRUCT = re.compile(r"\b(?:struct|class|union)\b[^;{}()]*(?:\([^;{}]*\)[^;{}()]*)?\{")
_DECLARED = re.compile(r"\b([A-Za-z_]\w*)\s*(?:\[[^;]*?\]\s*)*(?=[;,={]|__attribute__)")
_KEYWORDS = re.compile(
    "auto|bool|break|char|class|const|constexpr|continue|default|delete|do|double|else|enum|false|final|float|int|long"
    "|mutable|noexcept|nullptr|operator|override|return|short|signed|struct|this|throw|true|try|union|unsigned|void"
    r"|volatile|alignas|decltype|sizeof|if|for|while|switch|catch|static_assert|typename|__\w+"
)
_CALL_TILINGS = re.findall(r"struct (\w+Tiling)\b", (INCLUDE / "host" / "call_tilings.h").read_text())
_MATMUL_NAME = re.compile(r"\b(?:matmul_tiling|TCubeTiling)\b")
_CUBE_FIELDS = re.findall(r"\bF\((\w+)\)", (INCLUDE / "kernel" / "cube" / "cube_tiling.h").read_text())


def prelude(codes: Sequence[str]) -> str:
    code = "\n".join(codes)
    macros = [*_log_macros(code), *_graph_macros(code)]
    matmuls = [f'#include "{INCLUDE / "host" / "matmul_tiling.h"}"'] if _MATMUL_NAME.search(code) else []
    members = [*codes, f"struct TCubeTiling {{ {'; '.join(_CUBE_FIELDS)}; }}"] if matmuls else codes
    return "\n".join(
        [
            *matmuls,
            *_member_search(members),
            *macros,
            *_scratch_functions(code),
            *_call_tilings(code),
            *_pointed_to(code),
            "",
        ]
    )


def likely_members(code: str) -> set[str]:
    """Too many will do no harm: include/host/layout.h has the compiler keep those that a struct really has."""
    names = {arguments[-1] for _, arguments in text.calls(code, r"TILING_DATA_FIELD_DEF\w*") if arguments}
    for found in _STRUCT.finditer(code):
        body = enclosed(code, found.end() - 1)
        names.update(_DECLARED.findall(re.sub(r"\)\s*(?:const\s*)?\{[^{}]*\}", ");", body)))
    return {name for name in names if name.isidentifier() and not _KEYWORDS.fullmatch(name)}


def _member_search(codes: Sequence[str]) -> Iterator[str]:
    names = sorted(set().union(*map(likely_members, codes)))
    yield "namespace tilescope::host {"
    yield from (f"#ifndef {name}\nTILESCOPE_TRY_MEMBER({name})\n#endif" for name in names)
    yield "template <typename T> void AddMembers(Layout* tilescopeLayout) {"
    yield from (f"#ifndef {name}\nTryMember_{name}<T>(tilescopeLayout, 0);\n#endif" for name in names)
    yield "}}"


def _log_macros(code: str) -> Iterator[str]:
    """There are dozens, such as OP_LOGE_FOR_INVALID_SHAPE_WITH_REASON, and each logs its arguments."""
    for name, subject in sorted(set(re.findall(r"\b(OP_LOGE_(?:FOR|WITH)_(\w+))", code))):
        spoken = subject.removesuffix("_WITH_REASON").replace("_", " ").capitalize()
        yield f'#define {name}(...) TILESCOPE_LOG_LIST("{spoken}", __VA_ARGS__)'


def _graph_macros(code: str) -> Iterator[str]:
    """REG_OP(Name).INPUT(...) describes the operator to the graph engine. Other hosts may use these names."""
    if re.search(r"\bREG_OP\s*\(", code):
        yield "#define REG_OP(op) constexpr auto tilescopePrototype##op = ::tilescope::host::GraphPrototype()"
        yield "#define OP_END_FACTORY_REG(op) Next();"
        for name in sorted(set(re.findall(r"\.\s*(\w*(?:INPUT|OUTPUT|ATTR|GRAPH)|DATATYPE)\s*\(", code))):
            yield f"#define {name}(...) Next()"


def _scratch_functions(code: str) -> Iterator[str]:
    for name in sorted(set(re.findall(r"\bGet[A-Z]\w*(?:TmpSize|TmpBufferFactorSize)\b", code))):
        is_own = re.search(rf"\b(?:void|bool|auto|int|\w+_t|graphStatus)\s+(?:\w+::)?{name}\s*\(", code)
        if is_own and f"AscendC::{name}" not in code:
            continue
        yield f"TILESCOPE_SCRATCH_FUNCTION({name}, {_scratch_form(name)})"


def _scratch_form(name: str) -> str:
    if name.endswith("FactorSize"):
        return "Factors"
    if re.search("MaxMin|Silu|Swish", name):
        return "MaxAndMin"
    return "LeastSize" if name.endswith("MinTmpSize") else "Size"


def _pointed_to(code: str) -> Iterator[str]:
    """A tiling for several chips may keep a pointer to a library's struct, which only the library can fill."""
    for name in sorted(set(re.findall(r"\bEleBaseTilingData\w*", code))):
        if not re.search(rf"\b(?:struct|class|using)\s+{name}\b", code):
            yield f"namespace Ops::Base {{ struct {name}; }}"


def _call_tilings(code: str) -> Iterator[str]:
    """An operator that does not include the vendor's RmsNormTiling may have its own."""
    for name in _CALL_TILINGS:
        if name in code and not re.search(rf"(?:\b(?:struct|class)\s+|BEGIN_TILING_DATA_DEF\s*\(\s*){name}\b", code):
            used = f"using AscendC::tiling::{name};"
            if re.search(rf"\b{name}\s*[,&\w]", code):
                yield f"{used} namespace optiling {{ {used} }}"
