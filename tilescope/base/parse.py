"""Values as people type them, or as JSON and NumPy hold them. Each gives a clean value or raises BadInput."""

import json
import math
import re
from fractions import Fraction
from typing import Any

import numpy as np

from tilescope.base import limits, words
from tilescope.base.arithmetic import Shape
from tilescope.base.errors import BadInput
from tilescope.base.translation import phrase

# Not NFKC, which would read 2²⁰ as 220.
_PLAIN = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | str.maketrans("、【】−×", ",[]-x")
_POWER = re.compile(r"(\d{1,19})\s*(?:\^|\*\*)\s*(\d{1,2})")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(?:[,_ ]\d{3})+")
_DECIMAL = re.compile(r"[+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d{1,3})?")
_BRACKETED = re.compile(r"\((.*)\)|\[(.*)\]|\{(.*)\}", re.DOTALL)
_TRUTHS = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}


def _text(value: object) -> str:
    if not isinstance(value, str | float | np.generic):
        raise BadInput(f"{words.quoted(value)} is the wrong kind of value here.")
    text = str(value)
    if len(text) > limits.TEXT_CHARACTERS:
        raise BadInput(f"The value is longer than the limit of {limits.TEXT_CHARACTERS:,} characters.")
    return text.translate(_PLAIN).strip().strip("'\"").strip().lower()


def integer(value: object) -> int:
    """`4096`, `4,096`, `4096.0` or `2^12`."""
    if type(value) is int:
        whole = value
    elif power := _POWER.fullmatch(text := _text(value)):
        whole = int(power[1]) ** int(power[2])
    elif _GROUPED.fullmatch(text):
        whole = int(re.sub("[,_ ]", "", text))
    elif re.fullmatch(r"[1-9]\d{0,2}\.000", text):
        raise BadInput(f"{words.quoted(value)} could mean {text[:-4]} or {text[:-4]}000. Write one of those.")
    elif _DECIMAL.fullmatch(text) and Fraction(text).denominator == 1:
        whole = int(Fraction(text))
    else:
        raise BadInput(phrase("{value} is not a whole number.", value=words.quoted(value)))
    if not -(2**63) <= whole < 2**64:
        raise BadInput(f"{words.quoted(value)} does not fit in 64 bits.")
    return whole


def number(value: object) -> bool | int | float:
    """Any scalar, whole numbers kept exact: `3`, `0.5`, `1/3`, `inf`, `nan` or `true`."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, bool | float):
        return value
    if isinstance(value, int):
        return value if abs(value) < 2**1023 else integer(value)
    text = _text(value)
    if text in ("true", "false"):
        return text == "true"
    if re.fullmatch(r"[+-]?\d{1,20}", text) and text != "-0":
        return int(text)
    top, slash, bottom = text.partition("/")
    try:
        return float(top) / float(bottom) if slash else float(text)
    except (ValueError, ZeroDivisionError):
        advice = " Use a point for decimals, and no thousands separator." if "," in text else ""
        raise BadInput(phrase("{value} is not a number.{advice}", value=words.quoted(value), advice=advice)) from None


def real(value: object) -> float:
    return float(number(value))


def boolean(value: object) -> bool:
    if isinstance(value, int) and value in (0, 1):
        return bool(value)
    if (truth := _TRUTHS.get(_text(value))) is None:
        raise BadInput(f"{words.quoted(value)} is neither true nor false.")
    return truth


def byte_count(value: object) -> int:
    """`196352`, `192KiB`, `191.75 KB` or `1GiB`. A kilobyte of UB is 1024 bytes however it is spelled."""
    if type(value) is int:
        return integer(value)
    unit = re.fullmatch(r"(.*?)\s*(?:([kmgt])i?)?(?:b|bytes?)?", _text(value), re.DOTALL)
    assert unit is not None
    if not unit[2] and (_DECIMAL.fullmatch(unit[1]) or _GROUPED.fullmatch(unit[1]) or _POWER.fullmatch(unit[1])):
        return integer(unit[1])
    if unit[2] and _DECIMAL.fullmatch(unit[1]):
        return integer(math.floor(Fraction(unit[1]) * 1024 ** (1 + "kmgt".index(unit[2]))))
    raise BadInput(phrase("{value} is not a size. Give bytes (196352) or KiB (192 KiB).", value=words.quoted(value)))


def shape(value: object) -> Shape:
    """`8,64`, `[8, 64]`, `(8,)`, `8x64`, `8 64` or `torch.Size([8, 64])`; `[]` is a scalar."""
    if isinstance(value, np.ndarray):
        value = value.tolist()
    items = value if isinstance(value, list | tuple) else [value] if type(value) is int else _split_shape(value)
    if len(items) > limits.RANK:
        raise BadInput(f"The shape has {len(items)} axes; the limit is {limits.RANK}.")
    try:
        return tuple(map(integer, items))
    except BadInput as error:
        raise BadInput(f"{error} Write a shape like 8,64,56.") from None


def _split_shape(value: object) -> list[str]:
    text = re.sub(r"^(?:torch\.size|tensorshape|shape\s*[=:]?)\s*", "", _text(value))
    if not text:
        raise BadInput("The shape is empty. Write one like 8,64,56, or [] for a scalar.")
    while inner := _BRACKETED.fullmatch(text):
        text = (inner[1] or inner[2] or inner[3] or "").strip()
    text = re.sub(r"\s*(\^|\*\*)\s*", "^", text.removesuffix(",").strip())
    items = re.split(r"\s*[,x*;]\s*|\s+", text) if text else []
    if "" in items:
        raise BadInput(f"{words.quoted(value)} has an axis with no size. Write a shape like 8,64,56.")
    if any(re.fullmatch(r"0\d\d", item) for item in items[1:]):
        raise BadInput(f"{words.quoted(value)} seems to use a thousands separator, but commas separate axes here.")
    return items


def may_be_one_number(text: str) -> bool:
    """Whether a shape such as `65,537` could as well be one axis, written with a thousands separator."""
    return "," in text and bool(_GROUPED.fullmatch(text))


def integer_rows(value: object) -> list[Any]:
    """A list of whole numbers, or a list of such lists: `1,2,3` or `[[1,2],[3,4]]`."""
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, str) and re.match(r"[\[(]\s*[\[(]", text := _text(value)):
        try:
            value = json.loads(text.translate(str.maketrans("()", "[]")))
        except (ValueError, RecursionError):
            raise BadInput(f"{words.quoted(value)} is not a list of lists like [[1,2],[3,4]].") from None
    items = value if isinstance(value, list | tuple) else [value] if type(value) is int else _split_shape(value)
    return [[*map(integer, item)] if isinstance(item, list | tuple) else integer(item) for item in items]


def as_text(value: object) -> str:
    """The short text that the functions above read back as `value`."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, list | tuple):
        if any(isinstance(item, list | tuple) for item in value):
            return json.dumps(value, separators=(",", ":"))
        return ",".join(map(as_text, value)) or "[]"
    return str(value)


def as_json(value: Any) -> Any:
    """`value` as strict JSON holds it: lists for tuples, and strings for infinities and NaN."""
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    if isinstance(value, list | tuple):
        return [as_json(item) for item in value]
    if isinstance(value, dict):
        return {key: as_json(item) for key, item in value.items()}
    return value
