"""Reads g++'s -fdump-tree-ssa-lineno-asmname, and its -fcallgraph-info for the lines at which functions begin."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from tilescope.cpp.rules.functions import DEVICE_MARK, Call, Function, Line

FLAGS = ("-S", "-fdump-tree-ssa-lineno-asmname", "-fcallgraph-info")

_NODE = re.compile(r'^node: \{ title: "(?:.*?:)?([^":]+)" label: ".*?\\n(.+?):(\d+):\d+', re.MULTILINE)
_OF_LIBRARIES = re.compile(r"_ZZ?N?K?(?:S[a-z]|9__gnu_cxx|9tilescope)")  # most of a dump, and none of it the user's
_SYMBOL = re.compile(r"\((\S+), funcdef_no=")
_PLACE = re.compile(r"\[([^\[\]]*(?:\[[^\[\]]*\][^\[\]]*)*):(\d+):\d+(?: discrim \d+)?\] ")
_DECLARED = re.compile(r"(?:const |volatile )*([\w: ]+?) (?:const )?([\w.]+)")
_VERSION = re.compile(r"\b([A-Za-z]\w*)_\d+\b(?:\(D\))?")  # of a variable, in SSA form
_ASSIGNMENT = re.compile(r"(.+?) = (.+);")
_CAST = re.compile(r"\((?:const |volatile )*([\w ]+)\) ([\w.]+)")
_ARITHMETIC = re.compile(r"[\w.+-]+ (?:[-+*/]|[<>=!]=?) [\w.+-]+|-[\w.]+")
_CALL = re.compile(r"(?:[^(]+ = )?([A-Za-z_][\w \[\]]*) \((.*)\);")
_LITERAL = re.compile(r"-?\d[\d.e+-]*| ?-?Inf| ?Nan")
_UNSIGNED = re.compile(r".*\bunsigned\b.*|uint\d+_t|size_t|bool")
_BYTES = {"char": 1, "bool": 1, "half": 2, "short int": 2, "int": 4, "float": 4, "long int": 8, "double": 8}


def read(output: Path, aliases: Mapping[str, str]) -> dict[str, Function]:
    """The dumps lie beside the compiler's output. `aliases` are the source's own names for types, which g++ keeps."""
    graph, dump = (_taken(output.parent, name) for name in ("*.ci", "*.ssa"))
    starts = {symbol: Line(file, int(number)) for symbol, file, number in _NODE.findall(graph)}
    functions = {}
    for text in dump.split("\n;; Function ")[1:]:
        if (named := _SYMBOL.search(text)) and named[1] in starts:
            head, _, body = text.partition("\n{\n")
            is_device = bool(re.search(rf"^__attribute__\(\(.*\b{DEVICE_MARK}\b", head, re.MULTILINE))
            functions[named[1]] = function = Function(named[1], starts[named[1]], is_device)
            if "7refused" in body or not _OF_LIBRARIES.match(named[1]):
                _read_body(function, head.rpartition(" (")[2].removesuffix(")"), body, aliases)
    return functions


def _taken(folder: Path, pattern: str) -> str:
    """The dumps are large, and are needed only once."""
    paths = list(folder.glob(pattern))
    text = "".join(path.read_text(errors="replace") for path in paths)
    for path in paths:
        path.unlink()
    return text


def _read_body(function: Function, parameters: str, body: str, aliases: Mapping[str, str]) -> None:
    locals_, _, code = body.partition("  <bb ")
    declared = [*parameters.split(", "), *(line.strip(" ;") for line in locals_.split("\n"))]
    types = {found[2]: aliases.get(found[1], found[1]) for found in map(_DECLARED.fullmatch, declared) if found}
    function.array_bytes = max(_array_bytes(declared, aliases), default=0)

    def unversioned(found: re.Match[str]) -> str:
        return found[1] if found[1] in types and found[0] not in types else found[0]

    statements = [
        (Line(place[1], int(place[2])), _VERSION.sub(unversioned, _PLACE.sub("", line)).strip())
        for line in code.split("\n")
        if (place := _PLACE.search(line))
    ]
    computed = _computed([text for _, text in statements])
    for line, text in statements:
        function.reaches(line)
        assigned = _ASSIGNMENT.fullmatch(text)
        if "OBJ_TYPE_REF" in text:
            function.operations.append(("virtual_call", line))
        elif call := _CALL.match(text):
            last = call[2].rpartition(", ")[2]
            function.calls.append(Call(call[1], line, last not in computed and not last.startswith("&")))
        elif assigned and (cast := _CAST.fullmatch(assigned[2])):
            if rule := _rule_of_cast(types.get(cast[2], ""), aliases.get(cast[1], cast[1])):
                function.operations.append((rule, line))
        elif found := _ARITHMETIC.fullmatch(assigned[2] if assigned else text.removeprefix("if (").removesuffix(")")):
            operands = found[0].lstrip("-").split()
            function.operations += [("double", line)] * any(types.get(name) == "double" for name in operands)


def _computed(statements: list[str]) -> set[str]:
    """The names that are given something other than a literal, a parameter or a cast of one."""
    values = [(found[1], found[2]) for found in map(_ASSIGNMENT.match, statements) if found]
    computed: set[str] = set()
    for name, value in values:
        plain = re.fullmatch(r"(?:\([\w ]+\) )?([A-Za-z_][\w.]*)", value)
        if not _LITERAL.fullmatch(value) and value != "{CLOBBER(eol)}" and (not plain or plain[1] in computed):
            computed.add(name)
    return computed


def _rule_of_cast(source: str, target: str) -> str | None:
    if source != target and "double" in (source, target):
        return "double"
    if "float" in (source, target) and any(map(_UNSIGNED.fullmatch, (source, target))):
        return "unsigned_float_cast"
    return None


def _array_bytes(declared: list[str], aliases: Mapping[str, str]) -> Iterator[int]:
    for found in filter(
        None, (re.fullmatch(r"(?:const |struct )*([\w ]+) \w+((?:\[\d+\])+)", one) for one in declared)
    ):
        name = aliases.get(found[1], found[1]).replace("unsigned ", "").replace("signed ", "")
        size = int(bits[1]) // 8 if (bits := re.search(r"(\d+)_t", name)) else _BYTES.get(name, 0)
        for length in re.findall(r"\d+", found[2]):
            size *= int(length)
        yield size
