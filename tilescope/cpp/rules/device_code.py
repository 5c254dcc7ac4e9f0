"""C++ that a host's compiler takes and the device's refuses, found in the host compiler's own intermediate code.

Only device code is judged: the functions that are marked as such, and whatever they call. So a program's host half may
use all of C++. A stand-in that the device would refuse calls a function of include/kernel/core/refusals.h.
"""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from tilescope.cpp.rules import gimple, llvm_ir
from tilescope.cpp.rules.address_spaces import AddressSpaces
from tilescope.cpp.rules.functions import DEVICE_MARK, Call, Function, Line
from tilescope.cpp.rules.table import Breach

STACK_BYTES = 2**15
OWN_FILES = sorted(Path(__file__).parent.glob("*.py"))  # on which a kept result depends
Refusal = tuple[str, str, str, int]  # the rule, what was seen, and its file and line
UNREAD: Refusal = ("code_unread", "", "", 0)

_QUALIFIERS = ("global", "aicore", "host_aicore", "simd_vf", "simd_callee", "simt_vf", "simt_callee")
# For text that is preprocessed first, so that `marks` still finds them there.
KEPT_MARKS = "".join(f"#undef __{name}__\n#define __{name}__ __{name}__\n" for name in _QUALIFIERS)
_GCC_WARNINGS = (
    "-Wnarrowing",
    "-Wno-error=narrowing",
    "-Wuninitialized",
    "-Wmaybe-uninitialized",
    "-Wdouble-promotion",
    "-Wconversion",
)
_CLANG_WARNINGS = (
    "-Wc++11-narrowing",
    "-Wno-error=c++11-narrowing",
    "-Wuninitialized",
    "-Wimplicit-int-float-conversion",
    "-Wfloat-conversion",
)
_WARNING = re.compile(r"^(.+?):(\d+):\d+: warning: (.*) \[-[Wf]([\w+-]+)=?\]$", re.MULTILINE)
# What -fpermissive lets pass and no clang does. Its other leniencies may be needed by the stand-ins, or be clang's too.
_NONSTANDARD = re.compile(
    "argument-dependent lookup|invalid conversion from|extra qualification|jump to|taking address of"
    "|default argument given|too many template headers|return-statement with"
)
_REFUSAL = re.compile(r"_ZN9tilescope7refused\d+(\w+?)Ev")
_SEEN = {
    "bfloat16_cast": "This line casts a bfloat16_t.",
    "double": "This line uses double.",
    "free_const_tensor": "FreeTensor is given a const tensor, or a temporary one.",
    "half_arithmetic": "This line uses an operator on a 16-bit float.",
    "older_scalar_type": "This call's scalar and tensor differ in type.",
    "queue_depth": "This call does not suit its queue's depth.",
    "scalar_barrier": "This line puts a barrier on the scalar pipe.",
    "scalar_type": "This call's scalar and tensor differ in type.",
    "unsigned_float_cast": "This line converts between an unsigned integer and a float.",
    "virtual_call": "This line uses a virtual function.",
}
_FOLDED = ("bfloat16_cast", "unsigned_float_cast")  # the compiler makes these itself from constants
_HEAP = re.compile(r"operator (new|delete).*|_Z(n[wa]|d[la])\w+|(m|c|re)alloc|free|__cxa_throw")
_BUILT_IN = {"abs", "sqrt", "min", "max", "memcpy", "memset", "move", "forward", "infinity", "epsilon", "lowest"}
_CONSTEXPR = {"min", "max", "clamp", "get", "make_tuple", "make_pair", "tie", "gcd", "lcm", "tuple", "pair", "array"}
# To a float, an unsigned integer or a template's type, of what is neither a literal nor cast to a signed integer.
_TARGET = r"(?:float|half|uint\d+_t|unsigned[\w ]*|size_t|[A-Z]\w?|\w*(?:TYPE|Type)\w*)"
_WRITTEN_CAST = re.compile(
    rf"(?:static_cast\s*<\s*{_TARGET}\s*>\s*\(|(?<![\w>])\(\s*{_TARGET}\s*\)(?!\s*[\d.])|(?<![\w.<:]){_TARGET}\()"
    r"(?!\s*\(?(?:[\d.]+f?\s*[),;]|static_cast<int|\(int|int\d*(?:_t)?\())"
)


def marks(architecture: int) -> str:
    """The lines that make the compiler tell device functions from others. They come after the stand-ins."""
    marked = "".join(f"#undef __{name}__\n#define __{name}__ __attribute__(({DEVICE_MARK}))\n" for name in _QUALIFIERS)
    marked += "#undef TILING_KEY_IS\n#define TILING_KEY_IS(key) (TILING_KEY_VAR == (key))\n"  # other keys' code is dead
    return f"{marked}template <> inline constexpr int tilescope::kJudgedArchitecture<void> = {architecture};\n"


def header_flags(is_clang: bool) -> tuple[str, ...]:
    """For the precompiled stand-ins, without which g++ crashes on `flags`."""
    return () if is_clang else ("-fcallgraph-info",)


def flags(is_clang: bool) -> tuple[str, ...]:
    if is_clang:
        return (*llvm_ir.FLAGS, *_CLANG_WARNINGS)
    return (*gimple.FLAGS, *_GCC_WARNINGS, f"-Wlarger-than={STACK_BYTES}")


def refusals(output: Path, said: str, is_clang: bool, sources: Mapping[str, str]) -> list[Refusal]:
    """From a compilation with `marks` and `flags`, which made `output` and `said`. `sources` has the user's code."""
    code = _Code(sources)
    functions = (llvm_ir if is_clang else gimple).read(output, code.aliases())
    device = _device_functions(functions, code)
    found = [*_of_warnings(said, code, device), *_of_pointers(code, device)]
    for function in device:
        found += _of_function(function, functions, code)
    found = [*_written_casts(found, said, code), *_of_recursion(device)]
    if any(re.search(r"__simt_|\bthreadIdx\b", one) for one in code.texts.values()):
        found = [(breach, line) for breach, line in found if not _threads_may(breach, line, code)]
    once = {(line, breach.rule): (breach.rule, breach.seen, *line) for breach, line in found}
    return [once[key] for key in sorted(once)]


def _threads_may(breach: Breach, line: Line, code: "_Code") -> bool:
    """SIMT has C's mathematics and casts of bfloat16_t, and a whole kernel of threads has no address spaces."""
    if breach.rule == "library_call":
        return "std::" not in code.around(line)
    return breach.rule == "bfloat16_cast" or (
        breach.rule == "address_space" and "__gm__" not in code.texts.get(line.file, "")
    )


class _Code:
    """The user's files, without their comments."""

    def __init__(self, texts: Mapping[str, str]) -> None:
        self.texts = texts
        self._lines = {file: code.split("\n") for file, code in texts.items()}
        self._resolved: dict[str, str] = {}

    def has(self, line: Line) -> bool:
        return self._key(line) in self._lines

    def around(self, line: Line, before: int = 0, after: int = 0) -> str:
        return "\n".join(self._lines[self._key(line)][max(line.number - 1 - before, 0) : line.number + after])

    def head(self, function: Function) -> str:
        """Its declaration, up to its body."""
        earlier = re.split("[;{}]", self.around(function.line, before=4)[: -len(self.around(function.line)) or None])
        return earlier[-1] + self.around(function.line, after=12).partition("{")[0]

    def aliases(self) -> dict[str, str]:
        whole = "\n".join(self.texts.values())
        pairs = [
            *re.findall(r"\busing\s+(\w+)\s*=\s*([^;]+);", whole),
            *(found[::-1] for found in re.findall(r"\btypedef\s+([^;]+?)\s+(\w+);", whole)),
        ]
        return {name: meant for name, meant in pairs if all(meant == other for one, other in pairs if one == name)}

    def _key(self, line: Line) -> str:
        if line.file not in self._resolved:
            self._resolved[line.file] = line.file if line.file in self._lines else str(Path(line.file).resolve())
        return self._resolved[line.file]


def _device_functions(functions: Mapping[str, Function], code: _Code) -> list[Function]:
    """Those of the user's. A constexpr function may be run by the compiler alone, so it is judged only if marked."""
    reached = {symbol: one for symbol, one in functions.items() if one.is_device and code.has(one.line)}
    pending = list(reached.values())
    while pending:
        for call in pending.pop().calls:
            callee = _callee(call, functions)
            if (
                callee
                and callee.symbol not in reached
                and code.has(callee.line)
                and "constexpr" not in code.head(callee)
            ):
                reached[callee.symbol] = callee
                pending.append(callee)
    return list(reached.values())


def _callee(call: Call, functions: Mapping[str, Function]) -> Function | None:
    """A constructor or destructor of a whole object is often only another name for that of a base."""
    return functions.get(call.symbol) or functions.get(re.sub(r"([CD])1([EI])", r"\g<1>2\2", call.symbol, count=1))


def _of_function(function: Function, functions: Mapping[str, Function], code: _Code) -> Iterator[tuple[Breach, Line]]:
    name = _name(function.symbol)
    if not function.is_device and _is_written_out(function, code):
        yield Breach("host_function", f"The kernel calls {name}, which is not marked __aicore__."), function.line
    if function.array_bytes > STACK_BYTES:
        body = code.around(function.line, after=function.further_lines)
        array = re.search(r"\w\s+\w+\s*\[[^\]]+\]\s*[\[;={]", body)
        line = Line(function.line.file, function.line.number + (body.count("\n", 0, array.start()) if array else 0))
        yield Breach("stack_frame", f"A local array takes {function.array_bytes:,} B."), line
    yield from ((Breach(rule, _SEEN[rule]), line) for rule, line in function.operations if code.has(line))
    for call in function.calls:
        callee = _callee(call, functions)
        if not code.has(call.line) or (callee and code.has(callee.line)):
            continue
        for inner in callee.calls if callee else ():
            if (refusal := _REFUSAL.fullmatch(inner.symbol)) and not (refusal[1] in _FOLDED and call.on_constant):
                yield Breach(refusal[1], _SEEN[refusal[1]]), call.line
        if breach := _of_library_call(call, callee is not None, code):
            yield breach, call.line


def _written_casts(found: list[tuple[Breach, Line]], said: str, code: _Code) -> list[tuple[Breach, Line]]:
    """Unsigned integers and floats may be mixed, as shipped operators do. Only a written cast is refused."""
    warnings = [(Line(file, int(number)), told) for file, number, told, _ in _WARNING.findall(said)]
    implicit = {line for line, told in warnings if "conversion" in told and "'float'" in told and "unsigned" in told}
    return [
        (breach, line)
        for breach, line in found
        if breach.rule != "unsigned_float_cast" or (line not in implicit and _WRITTEN_CAST.search(code.around(line)))
    ]


def _is_written_out(function: Function, code: _Code) -> bool:
    """Lambdas, and the members that a compiler makes, take their side from their callers."""
    name, head = _name(function.symbol), code.head(function)
    is_named = re.search(rf"\b{re.escape(name)}\s*(?:<.*>\s*)?\(", head) or ("operator" in head and "[" not in head)
    return bool(is_named) and "Ul" not in function.symbol.partition("EN")[2] and not re.search(r"=\s*default", head)


def _of_library_call(call: Call, is_defined: bool, code: _Code) -> Breach | None:
    if _HEAP.fullmatch(call.symbol):
        used = re.search(r"\b(?:new|delete|\w*alloc|free|throw)\b", code.around(call.line))
        return Breach("heap", f"This line uses {used[0]}.") if used else None
    is_std = re.match(r"_ZN?K?(S[a-z]|9__gnu_cxx)", call.symbol)
    if not is_std and (is_defined or call.symbol.startswith("_Z")):
        return None
    name = _name(call.symbol).removeprefix("__builtin_")
    written = re.search(rf"(\w+::)?\b{re.escape(name)}\b(?=\s*[(<])", code.around(call.line, before=1))
    if not written or written[1] not in (None, "std::") or "numeric_limits" in call.symbol:
        return None
    if name in _CONSTEXPR and written[1]:
        return Breach("library_constexpr", f"This line uses {written[0]}.")
    return None if name in _BUILT_IN | _CONSTEXPR else Breach("library_call", f"This line calls {written[0]}.")


def _name(symbol: str) -> str:
    """A mangled function's own name, without its scope or its template arguments. A constructor has its class's."""
    if not (found := re.match(r"_Z[ZLN]*K?(?:S[a-z])?", symbol)):
        return symbol
    at, depth, name = found.end(), 0, ""
    is_nested = "N" in found[0]
    while part := re.compile(r"(\d+)|L[a-z]n?\d+E|[CD]\d|S\d*_|T\d*_|.").match(symbol, at):
        at = part.end() + int(part[1] or 0)
        if part[1] and depth == 0:
            name = symbol[part.end() : at]
        depth += (part[0] in ("I", "J", "X") or (depth > 0 and part[0] in ("N", "L", "F"))) - (part[0] == "E")
        if depth < 0 or (name and not is_nested):
            break
    return name


def _is_within(line: Line, function: Function) -> bool:
    return line.file == function.line.file and 0 <= line.number - function.line.number <= function.further_lines


def _of_recursion(device: list[Function]) -> Iterator[tuple[Breach, Line]]:
    for function in device:
        for call in function.calls:
            if call.symbol == function.symbol:
                yield Breach("recursion", f"{_name(function.symbol)} calls itself."), call.line


def _of_warnings(said: str, code: _Code, device: list[Function]) -> Iterator[tuple[Breach, Line]]:
    for file, number, told, option in _WARNING.findall(said):
        if not code.has(line := Line(file, int(number))):
            continue
        in_kernel = any(_is_within(line, function) for function in device)
        if option.endswith("narrowing") and in_kernel:
            yield Breach("narrowing", "A value in braces may not fit its field."), line
        elif option == "permissive" and (_NONSTANDARD.search(told) or _names_own_member(told, code)):
            yield Breach("nonstandard", f"The compiler says: {told.partition(', and no')[0]}."), line
        elif option.endswith("uninitialized") and in_kernel:
            yield Breach("unset_variable", "This line may read a variable that was never set."), line
        elif option == "double-promotion" and in_kernel and "binary" in told and "constexpr" not in code.around(line):
            yield Breach("double", _SEEN["double"]), line  # g++ makes `f * 0.5` a float's product before its dump
        elif option == "larger-than" and in_kernel:
            yield Breach("stack_frame", f"A local variable takes more than {STACK_BYTES:,} B."), line


def _names_own_member(told: str, code: _Code) -> bool:
    """A name that only a dependent base declares. One that nothing declares may be the vendor's, and unknown here."""
    name = re.match(r"there are no arguments to '(\w+)'", told)
    return name is not None and any(
        re.search(rf"\binline\b[^;(){{}}]*\s{name[1]}\s*\(", one) for one in code.texts.values()
    )


def _of_pointers(code: _Code, device: list[Function]) -> Iterator[tuple[Breach, Line]]:
    spaces = AddressSpaces("\n".join(code.texts.values()))
    own = {function.symbol for function in device}
    for start, function in {function.line: function for function in device}.items():
        body = code.around(start, after=function.further_lines + 1)
        owns, others = [
            {_name(call.symbol) for call in function.calls if (call.symbol in own) == side} for side in (True, False)
        ]
        for at, seen in spaces.changes(body, owns - others):
            yield Breach("address_space", seen), Line(start.file, start.number + body.count("\n", 0, at))
