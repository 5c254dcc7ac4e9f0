"""Tiling data as CANN prints it: a unit test's int64 words, the log's uint32 words, or a dump's hex bytes."""

import re
from typing import Literal, NamedTuple

from tilescope.base import limits, words
from tilescope.base.errors import BadInput

Form = Literal["int64 words", "uint32 words", "hex bytes"]
LOG_LINE_CHARACTERS = 700

_LOG_LINE = re.compile(r"PrintTilingData\[(\d{1,6})\]:[ \t]?([^\n]*)")
_LOG_START = re.compile(r"(?:Size: ?(\d{1,9}), ?)?data ?\(uint32_t\):", re.IGNORECASE)
_DUMP = re.compile(r"tiling[ _]data:((?:\s*+(?:0x)?[0-9a-f]{2}\b,?)++)(?!\s*\d+(?:\s|$))", re.IGNORECASE)
_HEX_BYTE = re.compile(r"(?:0x)?([0-9a-f]{2})", re.IGNORECASE)
_NUMBER = r"\s{0,9}[:=]\s{0,9}(0x[0-9a-f]{1,16}|\d{1,20})"
_KEY = re.compile(r"tiling[ _]?key" + _NUMBER, re.IGNORECASE)
_BLOCKS = re.compile(r"(?:block[ _]?dim|num[ _]?blocks)" + _NUMBER, re.IGNORECASE)


class Printed(NamedTuple):
    data: bytes
    form: Form
    key: int | None
    block_dim: int | None
    stated_bytes: int = 0  # where the text says how long the data is


def read_printed(text: str) -> Printed:
    """The bytes behind the text, and the key and block count if it names them. Raises BadInput."""
    if len(text) > limits.PASTED_CHARACTERS:
        raise BadInput(f"The text is longer than the limit of {limits.PASTED_CHARACTERS:,} characters.")
    text = "\n".join(text.replace("\xa0", " ").lstrip("\ufeff").splitlines())
    key, blocks = _named(_KEY, text, "tiling keys"), _named(_BLOCKS, text, "block counts")
    if _LOG_LINE.search(text) or _LOG_START.search(text):
        data, stated = _log(text)
        return Printed(data, "uint32 words", key, blocks, stated)
    dumps = _DUMP.findall(text)
    if len(dumps) > 1:
        raise BadInput(f"The text holds {len(dumps)} dumps. Paste one launch at a time.")
    tokens = _tokens(dumps[0] if dumps else _test_string(text))
    if dumps or _are_hex(tokens):
        return Printed(bytes.fromhex("".join(token[-2:] for token in tokens)), "hex bytes", key, blocks)
    return Printed(_packed(tokens, 8), "int64 words", key, blocks)


def _named(pattern: re.Pattern[str], text: str, plural: str) -> int | None:
    found = {int(number, 16 if "x" in number.lower() else 10) for number in pattern.findall(text)}
    if len(found) > 1:
        raise BadInput(f"The text holds {len(found)} different {plural}. Paste one launch at a time.")
    return found.pop() if found else None


def _log(text: str) -> tuple[bytes, int]:
    lines = [(int(index), piece) for index, piece in _LOG_LINE.findall(text)] or [(0, text)]
    indices = sorted(index for index, _ in lines)
    if indices.count(0) > 1:
        raise BadInput(f"The text holds {indices.count(0)} launches. Paste one at a time.")
    if wrong := [expected for expected, index in enumerate(indices) if index != expected]:
        raise BadInput(f"The log's lines do not follow on at PrintTilingData[{wrong[0]}]. Paste each line once.")
    # The log cuts even inside a number, so nothing goes between pieces but a space that an editor trimmed.
    pieces = [piece + " " if len(piece) == LOG_LINE_CHARACTERS - 1 else piece for _, piece in sorted(lines)]
    joined = "".join(pieces)
    start = _LOG_START.search(joined)
    data, stated = _packed(_tokens(joined[start.end() if start else 0 :]), 4), int((start and start[1]) or 0)
    if len(data) < stated and any(len(piece) < LOG_LINE_CHARACTERS for piece in pieces[:-1]):
        raise BadInput(
            f"The text is too short: the log announces {stated // 4:,} words and has {len(data) // 4:,}. "
            "Paste its lines whole, with the spaces at their ends."
        )
    return data, stated


def _test_string(text: str) -> str:
    """The words alone, from a line of C++ that may spread them over several string literals."""
    text = re.split(r"(?i)tiling[ _]?data\w{0,9}\s{0,9}[:=]", text)[-1].replace("\\\n", "")
    if literals := re.findall(r'"([^"]*)"', text.partition(";")[0]):
        return "".join(literals)
    return _BLOCKS.sub("", _KEY.sub("", text))


def _tokens(text: str) -> list[str]:
    if tokens := re.findall(r"""[^\s,;"'`()\[\]{}]+""", text):
        return tokens
    raise BadInput("This is no tiling data: it holds no numbers.")


def _are_hex(tokens: list[str]) -> bool:
    """Pairs of digits are decimal words, unless one has a letter or a leading zero."""
    return all(map(_HEX_BYTE.fullmatch, tokens)) and any(token[0] == "0" or not token.isdigit() for token in tokens)


def _packed(tokens: list[str], size: int) -> bytes:
    bits = 8 * size
    for token in tokens:
        if not re.fullmatch(r"[+-]?[0-9]{1,20}", token) or not -(2 ** (bits - 1)) <= int(token) < 2**bits:
            raise BadInput(
                f"This is no tiling data: {words.quoted(token)} is not a {bits}-bit word. Paste a unit test's words, "
                "the log's PrintTilingData lines or a dump's hex bytes."
            )
    return b"".join((int(token) % 2**bits).to_bytes(size, "little") for token in tokens)
