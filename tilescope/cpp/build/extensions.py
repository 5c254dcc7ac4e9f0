"""The 950's register API and SIMT. Each has its own headers and runtime, which only a kernel that names it gets."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from tilescope.base.brackets import enclosed, split_arguments
from tilescope.cpp.build import rewriting, text

SIGNS = {
    "registers": re.compile(r"\b(?:MicroAPI|Reg\s*::|RegTensor|__VEC_SCOPE__|__simd_vf__|PhiloxRandom\s*[<(])"),
    "simt": re.compile(r"\b(?:Simt\s*::|__simt_|threadIdx\b|blockIdx\s*\.\s*x\b|simt_api/|GetUintDivMagicAndShift)"),
}
NAMES = tuple(SIGNS)

_BOUND = re.compile(r"\b(?:__launch_bounds__|LAUNCH_BOUND)\s*\(")
_MACRO_CALL = re.compile(r"\b[A-Z][A-Z_0-9]+\b")
_HEAD = re.compile(r"(?m)^(?![ \t]*#)[^;{}\n]*\b(?:__simt_vf__|__launch_bounds__)\b[^;{}#]*\{")
_USUAL_BOUND = "1024"
_UB_ARRAY = re.compile(
    r"(?<=[;{}])\s*(?P<whole>(?:(?:extern|static)\s+)?__ubuf__\s+"
    r"(?P<type>[\w:<> ]+?)\s+(?P<name>\w+)(?P<sizes>(?:\[[^\];]*\])*))\s*;"
)


def named_in(files: Sequence[Path]) -> list[str]:
    return [name for name, sign in SIGNS.items() if any(sign.search(text.code_of(file)) for file in files)]


def with_threads_served(files: Iterable[Path], rewritten: Mapping[Path, str]) -> dict[Path, str]:
    """With C++ for what only the vendor's compiler can do: launch bounds, and arrays that lie in UB."""
    texts = dict(rewritten)
    for file in files:
        source = rewritten.get(file) or rewriting.text_of(file)
        if re.search("__simt_vf__|__launch_bounds__|__ubuf__", source):
            code = rewriting.masked(source)
            if edits := [*_bound_checks(code), *_ub_arrays(code)]:
                texts[file] = rewriting.edited(source, edits)
    return texts


def _bound_checks(code: str) -> Iterator[rewriting.Edit]:
    """A macro of the user's in the head may hide a bound, so such a function is not checked."""
    for head in _HEAD.finditer(code):
        if stated := _BOUND.search(head[0]):
            bound = " ".join(split_arguments(enclosed(head[0], stated.end() - 1))[0].split())
        elif _MACRO_CALL.search(head[0].partition("void")[0].rpartition(">")[2]):
            continue
        else:
            bound = _USUAL_BOUND
        if "\\" not in head[0]:
            yield (
                head.end(),
                head.end(),
                f' ::tilescope::CheckLaunchBound(::tilescope::Unplaced("a launch"), ({bound}));',
            )


def _ub_arrays(code: str) -> Iterator[rewriting.Edit]:
    """Only within functions: elsewhere a declaration follows a namespace's or a class's brace, or none."""
    for found in _UB_ARRAY.finditer(code):
        if _is_in_function(code, found.start("whole")):
            array = f"::tilescope::StaticArray<{found['type']}{found['sizes']}>([] {{}})"
            yield *found.span("whole"), f"auto& {found['name']} = {array}"


def _is_in_function(code: str, position: int) -> bool:
    opened: list[int] = []
    for brace in re.finditer("[{}]", code[:position]):
        opened[len(opened) - (brace[0] == "}") :] = [brace.start()] if brace[0] == "{" else []
    return any(re.search(r"\)\s*(?:const\s*)?$", code[max(0, start - 80) : start]) for start in opened)
