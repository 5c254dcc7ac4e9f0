"""Tells what Tilescope lacks from what the operator has wrong, since a gap of ours is never a finding."""

import difflib
import re
from collections.abc import Iterable
from pathlib import Path

from tilescope.base.errors import Lacking, OperatorError
from tilescope.cpp.build import text
from tilescope.cpp.build.toolchain import INCLUDE, CompileError

CLASSIC_ONLY = "It runs operators written with the classic vector API."
_IF = r"\bif\s*(?:constexpr\s*)?\(?\s*"
_ON_CUBE = rf"{_IF}(?:ASCEND_IS_(?:AIC|NOT_AIV)\b|g_coreType\s*(?:==\s*[\w:]*AIC|!=\s*[\w:]*AIV)\s*\))"
_ON_VECTOR = rf"{_IF}(?:ASCEND_IS_(?:AIV|NOT_AIC)\b|g_coreType\s*(?:==\s*[\w:]*AIV|!=\s*[\w:]*AIC)\s*\))"
_BLOCK = r"\s*\{(?:[^{}]|\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\})*\}"
_NOTHING = r"\s*(?:\{\s*(?:return\s*;\s*)?\}|return\s*;)"  # with which vector kernels send the Cube core away
_UNSUPPORTED = {
    "atvoss": r"atvoss/[\w/.]+|\b(?:ElementwiseSch|BroadcastSch|ReduceSch|DAGSch)\b",
    "the Cube API": r"\b(?:MatmulType|REGIST_MATMUL_OBJ|TCubeTiling|matmul_tiling|Mmad|Fixpipe|LoadData2DParams)\b",
    "Cube cores": rf"{_ON_CUBE}(?!{_NOTHING})|{_ON_VECTOR}(?={_BLOCK}\s*else\b(?!{_NOTHING}))",
    "SIMT": r"\b(?:Simt(?=::)|__simt_vf__|__simt_callee__|threadIdx)\b",
    "the register API": r"\b(?:MicroAPI|Reg(?=::)|RegTensor|__VEC_SCOPE__|__simd_vf__)\b",
}
_MOST_LINES = 40
_PLACE = re.compile(r"^(?P<file>[^\n:]+):(?P<line>\d+):", re.MULTILINE)
_ERROR = re.compile(r"^.*(?:\berror: |undefined reference to |undefined symbol: ).*$", re.MULTILINE)
# As g++, clang++ and the linker say that a name is unknown.
_UNKNOWN = [
    re.compile(pattern)
    for pattern in (
        r"'(?P<name>\w+)' is not a member of '(?P<owner>[^']+)'",
        r"'(?P<owner>[^']+)'(?: \{aka '[^']+'\})? has no member named '(?P<name>\w+)'",
        r"'(?P<name>\w+)' in (?:namespace )?'(?P<owner>[^']+)' does not name",
        r"no (?:member|type|template) named '(?P<name>\w+)' in (?:namespace )?'(?P<owner>[^']+)'",
        r"'(?P<name>[\w:]+)' (?:was not declared|has not been declared|does not name a|is not a namespace)",
        r"there are no arguments to '(?P<name>\w+)' that depend",
        r"(?:undeclared identifier|unknown type name|no template named) '(?P<name>\w+)'",
        r"undefined (?:reference to|symbol:) `?(?P<name>[\w:]+)",
    )
]
_ASSERTED_GAP = re.compile(r"static.assert.*Tilescope lacks ([\w' ]+)")  # as the stand-ins tell the compiler
_NO_FORM = re.compile(r"no matching (?:member )?(?:function for call to|constructor for \w+ of) '(?P<name>[^(']+)")
_VENDOR_SCOPE = re.compile(r"(?:const |class |struct |enum )*(?:AscendC|gert|ge|fe|ops|Ops|platform_ascendc|NpuArch)\b")
_VENDOR_NAME = re.compile(
    r"(?:OPS?|ASC(?:ENDC)?|PIPE|EVENT|KERNEL|REGISTER|IMPL|TILING|GET_TILING|C?_?DT|FORMAT|ONE|DEFAULT_(?:BLK|REPEAT))_\w+"
    r"|__\w+|asc_\w+|(?:[gs]et|wait|pipe|copy)_\w+|\w+_t|[A-Z]\w*[a-z]\w*"
)


def refuse_unsupported(files: Iterable[Path], folder: Path) -> None:
    """What is under an #if may be for another chip, so that is left for the compiler to meet."""
    codes = {file: text.unconditional(text.code_of(file)) for file in files}
    for what, pattern in _UNSUPPORTED.items():
        for file, code in codes.items():
            if found := re.search(pattern, code):
                place = text.place_in(folder, file, text.line_at(code, found.start()))
                raise Lacking(what, place, found[0], CLASSIC_ONLY)


def explain(error: CompileError, folder: Path, side: str = "kernel") -> OperatorError:
    """A Lacking that names the gap and its line, or else the operator's own error as the compiler gave it."""
    output = str(error)
    said = _shortened(output)
    first = _ERROR.search(output)
    if first is None:
        return CompileError(f"The {side} does not compile:\n{said}")
    file, line = _operators_line(output, first)
    place = text.place_in(folder, file, line) if file else f"the {side}"
    written = "".join(text.code_of(Path(file)).split("\n")[line - 1 : line]) if file else ""
    for what, pattern in _UNSUPPORTED.items():
        if found := re.search(pattern, written):
            return Lacking(what, place, found[0], CLASSIC_ONLY)
    if asserted := _ASSERTED_GAP.search(first[0]):
        return Lacking(asserted[1], place)
    if lacked := _lacked(output, first, file, written):
        detail = f"If CANN does not define it either, check the spelling. The compiler said:\n{said}"
        return Lacking(lacked, place, detail=detail)
    return CompileError(f"The {side} does not compile:\n{said}", brief=f"The {side} does not compile: {first[0]}")


def _lacked(output: str, first: re.Match[str], file: str, written: str) -> str | None:
    if unknown := next(filter(None, (pattern.search(first[0]) for pattern in _UNKNOWN)), None):
        owner, name = unknown.groupdict().get("owner"), unknown["name"]
        whole = f"{re.sub(r'<.*|^(const |class |struct )+', '', owner)}::{name}" if owner else name
        if "undefined " in first[0] and whole.startswith("ops::"):  # where operators put their own functions
            return None
        if "::" in whole:
            return whole if _VENDOR_SCOPE.match(whole) or whole.startswith("tilescope::") else None
        return name if _VENDOR_NAME.fullmatch(name) and not _is_misspelt(name, file) else None
    following = _ERROR.search(output, first.end())
    told = output[first.start() : following.start() if following else None]
    if str(INCLUDE) in told and (call := _NO_FORM.search(first[0])):
        return f"this form of {call['name']}"
    if first[0].startswith(str(INCLUDE)):
        called = re.search(r"\b[A-Z]\w+(?=\s*[(<])", written)
        return f"this form of {called[0]}" if called else "a form of a call"
    if macro := re.match(r"\s*([A-Z][A-Z_0-9]+)\s*\(", written):
        is_defined = any(re.search(rf"define\s+{macro[1]}\b", code) for code in _visible_code(file))
        return macro[1] if _VENDOR_NAME.fullmatch(macro[1]) and not is_defined else None
    return None


def _visible_code(file: str) -> list[str]:
    theirs, _ = text.follow_includes([Path(file)], [])
    return [text.code_of(path) for path in (*theirs, *INCLUDE.rglob("*.h"))]


def _is_misspelt(name: str, file: str) -> bool:
    """Whether the operator itself declares a name much like this one."""
    theirs, _ = text.follow_includes([Path(file)] if file else [], [])
    declaration = r"\b(?:class|struct|using|define|void|auto|\w+_t|int|float|bool|graphStatus)\s+(\w+)"
    declared = {found for path in theirs for found in re.findall(declaration, text.code_of(path))}
    return bool(difflib.get_close_matches(name, declared, n=1, cutoff=0.83))


def _operators_line(output: str, first: re.Match[str]) -> tuple[str, int]:
    """An error inside a stand-in is put down to the nearest line that led there: g++ lists those before it."""
    before = [found for found in _PLACE.finditer(output, 0, first.start()) if "required" in _line_of(found)]
    for found in (*_PLACE.finditer(first[0]), *before, *_PLACE.finditer(output, first.end())):
        path = Path(found["file"])
        if path.is_file() and not path.is_relative_to(INCLUDE.parent) and "/c++/" not in found["file"]:
            return found["file"], int(found["line"])
    return "", 0


def _line_of(found: re.Match[str]) -> str:
    return found.string[found.start() :].partition("\n")[0]


def _shortened(output: str) -> str:
    """From the first line that is not about how Tilescope's own files include the operator's."""
    lines = [line for line in output.split("\n") if not re.match(r"(In file included| +) from ", line)]
    more = [f"... and {len(lines) - _MOST_LINES:,} more lines"] if len(lines) > _MOST_LINES else []
    return "\n".join(lines[:_MOST_LINES] + more)
