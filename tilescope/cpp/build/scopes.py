"""The braces of C++ text: which are namespaces, classes and blocks, and where each statement in them ends."""

import re
from typing import NamedTuple

_LITERAL = re.compile(
    r'R"(\w*)\(.*?\)\1"|"(?:\\.|[^"\\\n])*"|\'(?:\\.|[^\'\\\n])\'|^[ \t]*#.*?(?<!\\)$', re.DOTALL | re.MULTILINE
)
_NAMESPACE = re.compile(r"\s*(?:(?:inline\s+)?namespace\b[\w:\s]*|extern\s*)")
_CLASS = re.compile(
    r"\b(?:class|struct|union)\b(?:\s*(?:alignas|__attribute__)\s*\(.*\))?[^()=]*(?::[^:].*)?$", re.DOTALL
)
_BEFORE_BLOCK = re.compile(r"(?:^|[):}]|\b(?:else|do|const|noexcept|override|try)|\)\s*->[^;=]*)\s*$")


class Scope(NamedTuple):
    kind: str  # namespace, class, block or switch
    head: int  # where the declaration or statement that opens it begins
    start: int  # just inside its brace
    end: int  # at its closing brace


class Structure:
    def __init__(self, text: str) -> None:
        """`text` has no comments."""
        self.code = _LITERAL.sub(lambda found: " " * len(found[0]), text)  # nor this any string or directive
        self.scopes, self.ends = _structure(self.code)


def _structure(code: str) -> tuple[list[Scope], dict[int, list[int]]]:
    """The scopes, inner before outer; and by each one's start, where the statements or declarations in it end."""
    scopes, ends = [], {0: list[int]()}
    stack = [Scope("namespace", 0, 0, len(code))]
    depth = 0  # of parentheses and of the braces of initialisers
    for found in re.finditer(r"[{}();]", code):
        position, mark, scope = found.start(), found[0], stack[-1]
        if mark == "{":
            head = max([scope.start, *ends[scope.start][-1:]])
            if not depth and (kind := _kind_of(code[head:position], scope.kind)):
                stack.append(Scope(kind, head, position + 1, 0))
                ends[position + 1] = []
            else:
                depth += 1
        elif mark == "}" and depth == 0 and len(stack) > 1:
            scopes.append(stack.pop()._replace(end=position))
            if scope.kind != "class":
                ends[stack[-1].start].append(position + 1)
        elif mark == ";":
            ends[scope.start] += [] if depth else [position + 1]
        else:
            depth = depth + 1 if mark == "(" else max(0, depth - 1)
    return [*scopes, stack[0]], ends


def _kind_of(head: str, within: str) -> str | None:
    """What a brace opens, by what comes before it. None for an initialiser."""
    if within == "namespace" and _NAMESPACE.fullmatch(head):
        return "namespace"
    if _BEFORE_BLOCK.search(head):
        return "switch" if re.search(r"\bswitch\s*\(", head) else "block"
    return "class" if _CLASS.search(head) else None
