"""Reads the text of clang's unoptimised LLVM IR, with its line tables."""

import math
import re
from collections.abc import Mapping
from pathlib import Path

from tilescope.cpp.rules.functions import DEVICE_MARK, Call, Function, Line

FLAGS = ("-S", "-emit-llvm")

_DEFINITION = re.compile(r'^define [^@]*@"?([^("]+)"?\((.*?)\n(.*?)^\}', re.MULTILINE | re.DOTALL)
_CALL = re.compile(r"\b(?:call|invoke) [^@(]*(?:\([^@]*?\)[^@(]*)?@([\w.$]+)\((.*)\)")
_OPERATIONS = {
    "double": re.compile(r"= (?:f(?:add|sub|mul|div|rem|neg|cmp|pext|ptrunc|pto[su]i)|[su]itofp) .*\bdouble\b"),
    "unsigned_float_cast": re.compile(r"= (?:uitofp|fptoui) "),
}
_ARRAY = re.compile(r"= alloca ((?:\[\d+ x )+)(float|double|i\d+|%\"struct.tilescope::ShortFloat)")
_BITS = {"float": 32, "double": 64}


def read(output: Path, aliases: Mapping[str, str]) -> dict[str, Function]:
    """Its types are resolved already, so it has no use for `aliases`."""
    text = output.read_text(errors="replace")
    nodes = dict(re.findall(r"^(!\d+) = (.*)", text, re.MULTILINE))
    marked = set(re.findall(rf"^attributes (#\d+) = .* {DEVICE_MARK} ", text, re.MULTILINE))
    functions = {}
    for symbol, head, body in _DEFINITION.findall(text):
        if start := _line(head, nodes):
            functions[symbol] = function = Function(symbol, start, not marked.isdisjoint(head.split()))
            _read_body(function, re.sub(r"\n +(?=to label)", " ", body), nodes)
    return functions


def _read_body(function: Function, body: str, nodes: Mapping[str, str]) -> None:
    for lengths, element in _ARRAY.findall(body):
        bits = int(element[1:]) if element[0] == "i" else _BITS.get(element, 16)
        function.array_bytes = max(function.array_bytes, math.prod(map(int, re.findall(r"\d+", lengths))) * bits // 8)
    computed = _computed(body)
    for text in body.split("\n"):
        if not (line := _line(text, nodes)):
            continue
        function.reaches(line)
        if (call := _CALL.search(text)) and not call[1].startswith("llvm."):
            function.calls.append(Call(call[1], line, call[2].rpartition(" ")[2] not in computed))
        elif rule := next((name for name, pattern in _OPERATIONS.items() if pattern.search(text)), None):
            function.operations.append((rule, line))
    if "@_ZTV" in body:  # a constructor sets the table of virtual functions
        function.operations.append(("virtual_call", function.line))


def _computed(body: str) -> set[str]:
    """The values, and the variables that hold them, that come from anything but literals and parameters."""
    variables = set(re.findall(r"(%[\w.]+) = alloca ", body))
    computed: set[str] = set()
    for name, operation, rest in re.findall(r"^ +(?:(%[\w.]+) = )?(\w+) (.*)", body, re.MULTILINE):
        operands = re.findall(r"%[\w.]+", rest)
        if operation == "store" and len(operands) > 1 and operands[-2] in computed:
            computed.add(operands[-1])
        elif name and operation != "alloca":
            is_plain = operation == "load" and bool(operands) and operands[-1] in variables - computed
            computed.update([] if is_plain else [name])
    return computed | variables  # whose addresses are no constants


def _line(text: str, nodes: Mapping[str, str]) -> Line | None:
    node = nodes.get(found[1], "") if (found := re.search(r"!dbg (!\d+)", text)) else ""
    number = re.search(r"\bline: (\d+)", node)
    while node and "DIFile" not in node:
        above = re.search(r"\bfile: (!\d+)", node) or re.search(r"\bscope: (!\d+)", node)
        node = nodes[above[1]] if above else ""
    if not (number and (file := re.search(r'filename: "(.*?)", directory: "(.*?)"', node))):
        return None
    escaped = str(Path(file[2], file[1])).encode()
    path = re.sub(rb"\\([0-9A-F]{2})", lambda code: bytes.fromhex(code[1].decode()), escaped)
    return Line(path.decode(errors="replace"), int(number[1]))
