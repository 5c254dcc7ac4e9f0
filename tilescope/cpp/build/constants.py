"""Finds the named integer constants of a user's C++, and gives them other values for one build."""

import ast
import operator
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from tilescope.cpp.build import rewriting, text
from tilescope.model.constants import Constant, Constants, Definition, Role

_TYPE = r"(?:std::)?(?:u?int\d+_t|s?size_t)|auto|(?:(?:unsigned|signed|short|long|int)\b\s*)+"
_QUALIFIER = r"(?:static|inline|const|constexpr)\s+"
_DECLARATION = re.compile(rf"\b(?P<before>(?:{_QUALIFIER})*)(?P<type>{_TYPE})\s*(?P<after>const\b)?(?P<rest>[^;#]*);")
_DECLARATOR = re.compile(r"\s*(\w+)\s*(?:=\s*([^,{}]*[^,{}\s])|=?\s*\{\s*([^,{}]*[^,{}\s])\s*\})\s*(?:,|\Z)")
_DEFINE = re.compile(r"^[ \t]*#[ \t]*define[ \t]+(\w+)[ \t]+([^\n]*[^\s\\])[ \t]*$", re.MULTILINE)
_LITERAL = re.compile(r"\b(0[xX][\da-fA-F']+|0[bB][01']+|\d[\d']*)([uUlL]*)\b")
_UNNAMED = {
    Role.BLOCKS: re.compile(r"(?:\b(?P<name>SetBlockDim)\s*\(|<<<)\s*(?P<value>[1-9]\d*)(?=\s*(?:[,)]|>>>))"),
    Role.BUFFERS: re.compile(r"\b(?P<name>InitBuffer)\s*\([^,;()]+,\s*(?P<value>1)\s*,"),
    Role.BARRIER: re.compile(r"(?P<value>(?:\w+::)*(?P<name>PipeBarrier|pipe_barrier) *[<(] *PIPE_ALL *(?:> *\()?\));"),
}
_LONGEST_EXPRESSION = 200


def _quotient(one: int, other: int) -> int:
    return abs(one) // abs(other) * (1 if (one < 0) == (other < 0) else -1)


_OPERATIONS: dict[type, Callable[..., int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: _quotient,
    ast.Mod: lambda one, other: one - other * _quotient(one, other),
    ast.LShift: lambda one, other: one << min(other, 64),
    ast.RShift: operator.rshift,
    ast.BitOr: operator.or_,
    ast.BitAnd: operator.and_,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}


class _Found(NamedTuple):
    name: str
    start: int  # of its value in the file's text
    stop: int
    value: int
    holds: range
    role: Role = Role.NAMED


def constants_in(files: Iterable[Path], folder: Path, defines: Iterable[str] = ()) -> Constants:
    """A macro that `defines` sets is left out, since the file's own value for it is not used."""
    found: defaultdict[str, list[Definition]] = defaultdict(list)
    for file in dict.fromkeys(files):
        whole = rewriting.text_of(file)
        code = rewriting.masked(whole)
        for name, start, stop, value, holds, role in (*_definitions(code), *_unnamed(code)):
            first = whole.rfind("\n", 0, start) + 1
            line = whole[first:stop] + whole[stop:].partition("\n")[0]
            place = text.relative(folder, file), text.line_at(whole, start)
            found[name].append(Definition(*place, value, holds, line, start - first, stop - first, role))
    given = {define.partition("=")[0] for define in defines}
    return Constants(Constant(name, tuple(places)) for name, places in found.items() if name not in given)


def with_values(constants: Constants, values: Mapping[str, int], folder: Path) -> dict[Path, str]:
    """The new text of each file that changes."""
    edits: defaultdict[Path, list[tuple[Definition, int]]] = defaultdict(list)
    for name, value in values.items():
        for definition in constants[name].definitions:
            edits[folder / definition.file].append((definition, value))
    return {file: _edited(rewriting.text_of(file), changes) for file, changes in edits.items()}


def _edited(whole: str, changes: list[tuple[Definition, int]]) -> str:
    starts = [0, *(found.end() for found in re.finditer("\n", whole))]
    edits = [
        (starts[one.line - 1] + one.start, starts[one.line - 1] + one.stop, one.literal(value))
        for one, value in changes
    ]
    return rewriting.edited(whole, edits)


def _definitions(code: str) -> Iterator[_Found]:
    for found in _DEFINE.finditer(code):
        if (value := _value_of(found[2])) is not None:
            yield _Found(found[1], *found.span(2), value, range(-(2**63) + 1, 2**63))
    at = 0
    while found := _DECLARATION.search(code, at):  # type: ignore[assignment]
        at = found.end("type")
        if "const" in found["before"] or found["after"]:
            yield from _declarators(code, *found.span("rest"), _range_of(found["type"]))


def _unnamed(code: str) -> Iterator[_Found]:
    for role, pattern in _UNNAMED.items():
        for found in pattern.finditer(code):
            place = "count" if role is Role.BUFFERS else text.line_at(code, found.start())
            value, holds = (1, range(2)) if role is Role.BARRIER else (int(found["value"]), range(1, 2**31))
            yield _Found(f"{found['name'] or 'blocks'}_{place}", *found.span("value"), value, holds, role)


def _declarators(code: str, start: int, stop: int, holds: range) -> Iterator[_Found]:
    """None, unless the whole statement is a list of them: a function's parameters may begin alike."""
    listed = []
    while start < stop:
        if not (found := _DECLARATOR.match(code, start, stop)) or found[0].count("(") != found[0].count(")"):
            return
        group, start = 2 if found[2] else 3, found.end()
        if (value := _value_of(found[group])) is not None and value in holds:
            listed.append(_Found(found[1], *found.span(group), value, holds))
    yield from listed


def _range_of(ctype: str) -> range:
    stated = re.search(r"\d+", ctype)
    bits = int(stated[0]) if stated else 16 if "short" in ctype else 64 if re.search("long|size|auto", ctype) else 32
    is_unsigned = re.search(r"\b(uint|unsigned|size_t)", ctype)
    return range(min(2**bits, 2**63)) if is_unsigned else range(1 - 2 ** (bits - 1), 2 ** (bits - 1))


def _value_of(expression: str) -> int | None:
    def decimal(found: re.Match[str]) -> str:
        digits = found[1].replace("'", "")
        return str(int(digits, 8 if re.fullmatch(r"0\d+", digits) else 0))

    if len(expression) > _LONGEST_EXPRESSION:
        return None
    try:
        return _evaluated(ast.parse(" ".join(_LITERAL.sub(decimal, expression).split()), mode="eval").body)
    except (SyntaxError, ValueError, KeyError, ZeroDivisionError):
        return None


def _evaluated(node: ast.expr) -> int:
    match node:
        case ast.Constant(value=int() as value):
            return value
        case ast.UnaryOp():
            return _OPERATIONS[type(node.op)](_evaluated(node.operand))
        case ast.BinOp():
            return _OPERATIONS[type(node.op)](_evaluated(node.left), _evaluated(node.right))
    raise ValueError
