"""Finds what brackets hold, in the text of code."""

import re

_CLOSERS = {"(": ")", "{": "}", "[": "]"}


def enclosed(code: str, start: int) -> str:
    """What lies between the bracket at `start` and its match."""
    opener, depth = code[start], 0
    for found in re.compile(f"[{re.escape(opener + _CLOSERS[opener])}]").finditer(code, start):
        depth += 1 if found[0] == opener else -1
        if depth == 0:
            return code[start + 1 : found.start()]
    return code[start + 1 :]


def split_arguments(text: str) -> list[str]:
    """Split at the commas that are in no bracket or string."""
    parts, depth, start = [], 0, 0
    for found in re.finditer(r'"(?:\\.|[^"\\])*"|[(){}\[\],]', text):
        depth += (found[0] in "({[") - (found[0] in ")}]")
        if found[0] == "," and depth == 0:
            parts.append(text[start : found.start()].strip())
            start = found.end()
    return [*parts, last] if (last := text[start:].strip()) else parts
