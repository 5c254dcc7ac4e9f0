"""Tells what Tilescope lacks from what the operator has wrong, since a gap of ours is never a finding."""

import difflib
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from tilescope.base.errors import Lacking, OperatorError
from tilescope.cpp.build import text
from tilescope.cpp.build.toolchain import INCLUDE, CompileError

# These name the gap on a line that the compiler has refused.
_UNSUPPORTED = {
    "a launch from within a kernel's file": r"<<<",
    "cooperative groups": r"\b(?:cooperative_groups|this_thread_block|tiled_partition|coalesced_threads)\b",
    "the C API": r"\basc_(?:init|copy_\w+|loadalign\w*|storealign\w*|sync_\w+|update_mask\w*)\b"
    r"|\bvector_(?:float|half|bool|u?int\d+_t)\b",
    "Matmul's batch layouts": r"\b(?:BatchMatmulTiling|Set[ABC]Layout|SetBatch\w+|GetBatch\w*C)\b",
    "sparse matmuls": r"\b(?:SparseMatmulType|SetSparse\w*|\w+WithSparse)\b",
    "convolution": r"\b(?:Conv[23][dD]\w*|LoadData3DParamsV1|LoadImageToLocal|SetAippFunctions)\b",
    "the 950's Cube": r"\b(?:LoadData2D(?:\w+V2|Mx\w+)|FixpipeParams(?:Arch\w+|C310)|MmadMx|Dn2Nz\w+|\w+WithScale)\b",
    "the Tensor API": r"\b(?:Te(?=::)|MakeTensor|MakeFrameLayout)\b|tensor_api/",
    "CATLASS": r"\b(?:Catlass|CATLASS_\w+)\b|catlass/",
}
# The same, but only where the name itself is unknown: what is wrong in a use of these may be the operator's mistake.
_NOT_AT_HAND = {
    "a copy of atvoss": r"\b(?:ElementwiseSch\w*|BroadcastSch|ReduceSch|DAGSch|(?:Elewise|Broadcast)BaseTiling)\b",
    "SIMT outside the 950": r"\b(?:Simt(?=::)|__simt_vf__|__simt_callee__|threadIdx)\b",
    "the register API outside the 950": r"\b(?:MicroAPI|Reg(?=::)|RegTensor|__VEC_SCOPE__|__simd_vf__)\b",
}
_MOST_LINES = 40
_PLACE = re.compile(r"^(?P<file>[^\n:]+):(?P<line>\d+):", re.MULTILINE)
_ERROR = re.compile(r"^.*(?:\berror: |undefined reference to |undefined symbol: ).*$", re.MULTILINE)
_LEADS_IN = re.compile(r": (?:In [a-z]|At global scope)|^In file included")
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
# Members that CANN's classes lack too, since they are another class's.
_MISPLACED = re.compile(
    r"gert::(?:Shape|StorageShape)::\w+|gert::(?:Tensor|CompileTimeTensorDesc)::GetDim(?:Num)?"
    r"|gert::CompileTimeTensorDesc::Get(?:Storage|Origin)?Shape(?:Size)?|gert::\w*Context::Get(?:Int|Float|Bool|AttrPointer)"
    r"|AscendC::(?:TQue|TQueBind|TBuf|TPipe)::(?:GetValue|SetValue|SetGlobalBuffer)|AscendC::TQue::(?:Get|InitBuffer)"
    r"|AscendC::(?:TPipe|LocalTensor|GlobalTensor)::(?:AllocTensor|FreeTensor|EnQue|DeQue)"
    r"|AscendC::LocalTensor::SetGlobalBuffer"
)
_LONG_NAME = 7  # among shorter ones, CANN's own differ by as little
_VENDOR_NAME = re.compile(
    r"(?:OPS?|ASC(?:ENDC)?|PIPE|EVENT|KERNEL|REGISTER|IMPL|TILING|GET_TILING|C?_?DT|FORMAT|ONE|DEFAULT_(?:BLK|REPEAT))_\w+"
    r"|block_(?:idx|num)|g_\w*[cC]oreType|acl(?:rt|nn)?[A-Z]\w+|ACL_\w+|ICPU_\w+|dim3|(?:block|grid)(?:Idx|Dim)"
    r"|__\w+|asc_\w+|(?:[gs]et|wait|pipe|copy)_\w+|\w+_t|[A-Z]\w*[a-z]\w*"
)


def errors_in(output: str) -> Iterator[str]:
    """Each error of the compiler's, with the lines that lead to it and the notes that follow."""
    told: list[str] = []
    has_error = False
    for line in output.split("\n"):
        is_error = bool(_ERROR.match(line))
        if has_error and (is_error or _LEADS_IN.search(line)):
            yield "\n".join(told)
            told, has_error = [], False
        told.append(line)
        has_error |= is_error
    if has_error:
        yield "\n".join(told)


def lines_to_blame(told: str) -> list[str]:
    """The first error's own line, and then those that led there, nearest first: g++ lists them before it."""
    if not (first := _ERROR.search(told)):
        return []
    before = [line for line in told[: first.start()].split("\n") if "required" in line]
    return [first[0], *before, *told[first.end() :].split("\n")]


def unknown_name(told: str) -> str:
    """The name that the first error calls unknown, if it does."""
    first = _ERROR.search(told)
    return unknown["name"].rpartition("::")[2] if first and (unknown := _unknown(first[0])) else ""


def _unknown(error: str) -> re.Match[str] | None:
    return next(filter(None, (pattern.search(error) for pattern in _UNKNOWN)), None)


def explain(error: CompileError, folder: Path, side: str = "kernel") -> OperatorError:
    """A Lacking that names the gap and its line, or else the operator's own error as the compiler gave it."""
    output = str(error)
    said = _shortened(output)
    first = _ERROR.search(output)
    if first is None:
        return CompileError(f"The {side} does not compile:\n{said}")
    file, line = _operators_line(output)
    place = text.place_in(folder, file, line) if file else f"the {side}"
    written = "".join(text.code_of(Path(file)).split("\n")[line - 1 : line]) if file else ""
    if "internal compiler error" in first[0]:
        return Lacking("a compiler that does not crash on the code", place, detail="Install clang++.")
    for what, pattern in _UNSUPPORTED.items():
        if found := re.search(pattern, written):
            return Lacking(what, place, found[0])
    name, is_at_hand = unknown_name(output), re.search("/kernel/(?:registers|simt)/", next(errors_in(output)))
    for what, pattern in _NOT_AT_HAND.items():
        if (found := re.search(pattern, written)) and (name in found[0] if name else not is_at_hand):
            return Lacking(what, place, found[0], detail="Name its folder with --include." * ("atvoss" in what))
    if asserted := _ASSERTED_GAP.search(first[0]):
        return Lacking(asserted[1], place)
    if lacked := _lacked(output, first, file, written):
        detail = f"If CANN does not define it either, check the spelling. The compiler said:\n{said}"
        return Lacking(lacked, place, detail=detail)
    return CompileError(f"The {side} does not compile:\n{said}", brief=f"The {side} does not compile: {first[0]}")


def _lacked(output: str, first: re.Match[str], file: str, written: str) -> str | None:
    if unknown := _unknown(first[0]):
        owner, name = unknown.groupdict().get("owner"), unknown["name"]
        whole = f"{re.sub(r'<.*|^(const |class |struct )+', '', owner)}::{name}" if owner else name
        if "undefined " in first[0] and whole.startswith("ops::"):  # where operators put their own functions
            return None
        if _is_misspelt_call(name) or _MISPLACED.fullmatch(whole):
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


def _is_misspelt_call(name: str) -> bool:
    """Whether it is a stand-in's name but for its case, or for one letter dropped, added or swapped inside it."""
    for known in _our_names():
        if len(known) < _LONG_NAME:
            continue
        if known.lower() == name.lower() and name > known:  # a capital is missing
            return True
        shared = next((at for at, pair in enumerate(zip(name, known, strict=False)) if pair[0] != pair[1]), 0)
        ours, theirs = known[shared:], name[shared:]
        if ours[:1].islower() and theirs[:1].islower() and len(ours + theirs) > 2:
            swapped = theirs[1::-1] + theirs[2:]
            if theirs == ours[1:] or ours in (theirs[1:], swapped):
                return True
    return False


@cache
def _our_names() -> frozenset[str]:
    return frozenset(name for path in INCLUDE.rglob("*.h") for name in re.findall(r"\b[A-Z]\w+", text.code_of(path)))


def _operators_line(output: str) -> tuple[str, int]:
    """An error inside a stand-in is put down to the nearest line that led there."""
    for found in filter(None, map(_PLACE.match, lines_to_blame(output))):
        path = Path(found["file"])
        if path.is_file() and not path.is_relative_to(INCLUDE.parent) and "/c++/" not in found["file"]:
            return found["file"], int(found["line"])
    return "", 0


def _shortened(output: str) -> str:
    """From the first line that is not about how Tilescope's own files include the operator's."""
    lines = [line for line in output.split("\n") if not re.match(r"(In file included| +) from ", line)]
    more = [f"... and {len(lines) - _MOST_LINES:,} more lines"] if len(lines) > _MOST_LINES else []
    return "\n".join(lines[:_MOST_LINES] + more)
