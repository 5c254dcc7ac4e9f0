"""Which cores a kernel runs on: as it declares, or else as the vendor's build infers from what it calls."""

import re
from collections.abc import Iterable, Iterator

from tilescope.base.brackets import enclosed
from tilescope.base.errors import Lacking
from tilescope.base.families import CUBE_ONLY, MIXED, VECTOR_ONLY, Family, Mix
from tilescope.cpp.build import text
from tilescope.cpp.build.toolchain import INCLUDE

# These stay as they are written when the kernel is preprocessed for `mix_of`.
_MARKERS = (
    *("__cube__", "__vector__", "__mix__", "__global__", "KERNEL_TASK_TYPE", "KERNEL_TASK_TYPE_DEFAULT"),
    *("ASCEND_IS_AIC", "ASCEND_IS_AIV", "ASCEND_IS_NOT_AIC", "ASCEND_IS_NOT_AIV"),
)
_IF = r"\bif\s*(?:constexpr\s*)?\(?\s*"
_ON_CUBE = rf"{_IF}(?:ASCEND_IS_(?:AIC|NOT_AIV)\b|g_coreType\s*(?:==\s*[\w:]*AIC|!=\s*[\w:]*AIV)\s*\))"
_ON_VECTOR = rf"{_IF}(?:ASCEND_IS_(?:AIV|NOT_AIC)\b|g_coreType\s*(?:==\s*[\w:]*AIV|!=\s*[\w:]*AIC)\s*\))"
_BLOCK = r"\s*\{(?:[^{}]|\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\})*\}"
_NOTHING = r"\s*(?:\{\s*(?:return\s*;\s*)?\}|return\s*;)"  # with which kernels send the other kind of core away
_CUBE_WORK = re.compile(
    r"\b(?:MatmulImpl|REGIST_(?:MATMUL|CUBE)_OBJ|Mmad|TSCM)\b|Position::(?:[ABC][12]|CO1)\b"
    rf"|Hardware::L[01]|{_ON_CUBE}(?!{_NOTHING})|{_ON_VECTOR}(?={_BLOCK}\s*else\b(?!{_NOTHING}))"
)
_VECTOR_WORK = re.compile(rf"Position::(?:VEC\w+|LCM)\b|Hardware::UB|\bTBuf<\s*>|{_ON_VECTOR}(?!{_NOTHING})")
_CUBE_NAME = re.compile(
    r"\b(?:Matmul(?:Type|Config)|TCubeTiling|Nd2NzParams|__cube__|__DAV_\w*CUBE__|KERNEL_TYPE_(?:MIX_)?AIC\w+)\b"
    rf"|namespace\s+matmul\s*;|\b__mix__\s*\(\s*1|{_CUBE_WORK.pattern}"
)
_MATMUL_NAME = re.compile(r"\bMatmul(?:Type|Config|Impl)\b|\bREGIST_\w+_OBJ\b|namespace\s+matmul\s*;|/matmul\w*\.h")
_TESTED_WHILE_COMPILING = re.compile(
    r"\b__DAV_(?:C220_)?(?:CUBE|VEC)__\b|\b(?:constexpr|static_assert|conditional\w*|enable_if\w*)\b[^;{}]*\bg_coreType\b"
    r"|\w\s*<\s*g_coreType\b"
)
_BEFORE_BODY = re.compile(r"\s*(?:(?:const|noexcept|override)\s*)*(?:(?::|->)[^;{}]*)?\{")
_TYPES = {"AIC_ONLY": CUBE_ONLY, "MIX_AIC_1_0": CUBE_ONLY, "MIX_AIC_1_1": Mix(1, 1), "MIX_AIC_1_2": MIXED}
_IS_CUBE_ONLY = "TilescopeCubeOnly"
ENDING = f"\n#ifdef ASCENDC_CUBE_ONLY\n{_IS_CUBE_ONLY}\n#endif\n"


def names_cube(codes: Iterable[str]) -> bool:
    """If not, the kernel is for vector cores, and needs nothing of Cube's."""
    return any(map(_CUBE_NAME.search, codes))


def headers(codes: Iterable[str]) -> str:
    """A kernel that does without the Matmul object may have a CubeFormat of its own."""
    names = ["cube.h", *(["matmul.h"] if any(map(_MATMUL_NAME.search, codes)) else [])]
    return "".join(f'#include "{INCLUDE / "kernel" / "cube" / name}"\n' for name in names)


def needs_two_builds(codes: Iterable[str]) -> bool:
    return any(map(_TESTED_WHILE_COMPILING.search, codes))


def beginning(family: Family) -> str:
    """With this before it and ENDING after it, a kernel is preprocessed for `mix_of`, as both kinds of core at once."""
    lines = [*(f"#undef {name}" for name in _MARKERS), f"#define {family.cube.macro} 1", "#define __DAV_CUBE__ 1"]
    return "\n".join([*lines, ""])


def side_macros(family: Family, *, on_cube: bool) -> str:
    """They follow those of a build for vector cores."""
    lines = [f"#define TILESCOPE_ON_CUBE {str(on_cube).lower()}"]
    if on_cube:
        lines += [f"#undef {family.vector.macro}", "#undef __DAV_VEC__"]
        lines += [f"#define {family.cube.macro} 1", "#define __DAV_CUBE__ 1"]
    return "\n".join([*lines, ""])


def mix_of(preprocessed: str, entry: str, key: int) -> Mix:
    head, body = _definition(preprocessed, entry)
    if stated := re.search(r"\b__mix__\s*\(\s*(\d)\s*,\s*(\d)", head):
        return Mix(1, int(stated[2])) if int(stated[1]) else VECTOR_ONLY
    if stated := re.search(r"\b__(cube|vector)__\b", head):
        return CUBE_ONLY if stated[1] == "cube" else VECTOR_ONLY
    code = _reached_from(body, preprocessed)
    by_key = {
        kind for _, (number, kind) in text.calls(code, "KERNEL_TASK_TYPE") if _number(number, preprocessed) == key
    }
    declared = by_key or {kind for _, (kind,) in text.calls(code, "KERNEL_TASK_TYPE_DEFAULT")}
    if len(mixes := {_mix_named(kind) for kind in declared}) > 1:
        raise Lacking("a kernel type that is chosen by a condition", detail="KERNEL_TASK_TYPE(key, type) would serve.")
    if mixes:
        return mixes.pop()
    if not _CUBE_WORK.search(code):
        return VECTOR_ONLY
    if _IS_CUBE_ONLY in preprocessed:
        return MIXED if re.search(rf"{_ON_VECTOR}(?!{_NOTHING})", code) else CUBE_ONLY
    return MIXED if _VECTOR_WORK.search(code) or re.search(r"\bREGIST_\w+_OBJ\b", code) else CUBE_ONLY


def _mix_named(kernel_type: str) -> Mix:
    return next((mix for name, mix in _TYPES.items() if kernel_type.endswith(name)), VECTOR_ONLY)


def _number(written: str, code: str) -> int | None:
    """Of a literal, or of a constant that is given one."""
    if written.isidentifier() and (constant := re.search(rf"\b{written}\s*=([^;,}}]*)", code)):
        written = constant[1].strip()
    found = re.fullmatch(r"\(?\s*(0[xX][0-9a-fA-F]+|\d+)[uUlL]*\s*\)?", written)
    return None if found is None else int(found[1], 16 if "x" in found[1].lower() else 10)


def _definition(code: str, name: str) -> tuple[str, str]:
    """What stands before a function's name, and its body."""
    for found in re.finditer(rf"\b{name}\s*\([^;{{}}]*\{{", code):
        head = re.split(r"[;{}]", code[max(0, found.start() - 1000) : found.start()])[-1]
        if "__global__" in head:
            return head, enclosed(code, found.end() - 1)
    return "", code


def _reached_from(body: str, code: str) -> str:
    """A body, with all that it names, and so on. A file may hold other kernels, and a shared header anything."""
    definitions: dict[str, list[str]] = {}
    for name, definition in _definitions(code):
        definitions.setdefault(name, []).append(definition)
    reached = [body]
    for part in reached:  # which grows as it goes
        for name in set(re.findall(r"(?<![.>\w])\w+", part)):
            reached += definitions.pop(name, [])
    return "\n".join(reached)


def _definitions(code: str) -> Iterator[tuple[str, str]]:
    """Of classes, functions, aliases and constants."""
    for found in re.finditer(r"\b(?:class|struct)\s+(\w+)[^;{}()]*\{", code):
        yield found[1], found[0] + enclosed(code, found.end() - 1)
    for found in re.finditer(r"\b(?!(?:if|for|while|switch|constexpr)\b)(\w+)\s*\((?=[^;{}]*\{)", code):
        parameters = enclosed(code, found.end() - 1)
        if rest := _BEFORE_BODY.match(code, found.end() + len(parameters) + 1):
            yield found[1], parameters + rest[0] + enclosed(code, rest.end() - 1)
    for found in re.finditer(r"\b(?:using|constexpr\s[\w:\s]*?)\s+(\w+)\s*=[^;]*|\btypedef\b[^;]*?(\w+)\s*;", code):
        yield found[1] or found[2], found[0]
