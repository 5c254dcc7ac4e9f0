"""The values that a variable takes in a sweep, from text such as `1..2^20`, `8..512 step 8` or `1,2,4`."""

import math
import re
from collections.abc import Iterable, Sized
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

from tilescope.base import limits, parse, words
from tilescope.base.dtypes import dtype_name
from tilescope.base.errors import BadInput
from tilescope.base.translation import phrase
from tilescope.model.case import Case
from tilescope.search.variables import Variable, assign, is_accepted, shapes_of

MOST_VALUES = 1024
_USUAL_BUILDS = 9  # in a range of a constant
_WIDE = 1000  # a range whose ends are further apart than this factor is spaced by ratio
_USUAL_ELEMENTS = 2**22  # enough for several tiles on every core
_FLOAT_DIGITS = 7  # all that a float32 holds
_IN_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:,\d{3})+")
_RANGE = re.compile(
    r"(?P<low>.+?)(?:\.{2,3}|[…–:~]|\bto\b|(?<=[\dbk])-| -(?= ))(?P<high>.+?)"
    r"(?:(?:\bstep\b|\bby\b|:)(?P<step>.+)|\b(?P<spacing>log|even|linear))?"
)


@dataclass(frozen=True)
class ValueRange:
    variable: Variable
    values: tuple[Any, ...]  # ascending, unless they are choices
    log: bool = False
    is_listed: bool = False  # each value was asked for, one by one or by a step
    ambiguity: str = ""  # says so if the text could also have been read in another way

    def between(self, low: Any, high: Any) -> Any:
        """A value about halfway, or None if the two are neighbours."""
        if self.variable.kind == "choice" or self.variable.is_constant:
            return None
        if self.variable.kind == "float":
            middle = _rounded(low / 2 + high / 2)
            return middle if low < middle < high and high - low > 1e-12 else None
        return (low + high) // 2 if high - low > 1 else None

    def show(self, value: Any) -> str:
        return f"{value:,}" if type(value) is int else parse.as_text(value)


def usual_range(case: Case, variable: Variable) -> str:
    """A range that holds the case's own value, and is wide enough to cross some thresholds."""
    value = variable.value_in(case)
    if variable.kind == "choice":
        return ",".join(map(parse.as_text, variable.choices))
    if variable.kind == "float":
        reach = max(2.0, 2 * abs(value)) if abs(value) < 1e300 else 2.0
        return f"{-reach if value < 0 else 0:g}..{reach:g}"
    if variable.is_constant:
        constant = case.operator.constants[variable.name.rpartition(":")[2]]
        near = {value // 2, value - 1, value, value + 1, 2 * value}
        return " ".join(str(one) for one in sorted(near) if constant.holds(one) and (one > 0 or value <= 0))
    if variable.name == "cores":
        return f"1..{min(limits.CORES, max(64, 2 * value))}"
    if variable.name == "ub_bytes":
        return f"{value // 32}..{min(limits.UB_BYTES, max(2**16, 2 * value))}"
    if variable.kind == "size":
        elements = max(1, *map(math.prod, shapes_of(case).values()))
        reach = max(4096, 16 * value, value * _USUAL_ELEMENTS // elements)
        return f"1..{2 ** min(62, (reach - 1).bit_length())}"
    if not any(is_accepted(assign(case, {variable: near})) for near in (value - 1, value + 1) if abs(near) < 2**62):
        # As with a base block, which takes only multiples of 16.
        powers = [2**n for n in range(13) if is_accepted(assign(case, {variable: 2**n}))]
        if len(powers) > 2:
            return " ".join(map(str, powers))
    return f"{value - 16}..{value + 16}" if abs(value) <= 16 else f"0..{max(-(2**62), min(2**62, 2 * value))}"


def read_span(case: Case, variable: Variable, given: object, points: int) -> ValueRange:
    try:
        points = min(points, _USUAL_BUILDS) if variable.is_constant else points
        span = _read(variable, usual_range(case, variable) if given is None or given == "" else given, points)
    except BadInput as error:
        raise BadInput(f"{variable.name}: {error}", "vary") from None
    for value in span.values if variable.kind == "choice" else (span.values[0], span.values[-1]):
        assign(case, {variable: value})  # so that a value that no case can hold gets its message now
    return span


def _read(variable: Variable, given: object, points: int) -> ValueRange:
    if isinstance(given, str):
        if len(given) > limits.TEXT_CHARACTERS:
            raise BadInput(f"The values are longer than the limit of {limits.TEXT_CHARACTERS:,} characters.")
        text = given.translate(str.maketrans("，．：～−、", ",.:~-,")).strip(" \t\n[](){}'\"").lower()
        if variable.kind != "choice" and (parts := _RANGE.fullmatch(text)):
            return _range(variable, parts, points)
        return _listed(variable, text, points)
    if not isinstance(given, Iterable) or not isinstance(given, Sized):
        raise BadInput("Give a range such as '1..4096', or a list of values.")
    _check_count(len(given[: MOST_VALUES + 1] if isinstance(given, range) else given))
    values = list(dict.fromkeys(_value(variable, item) for item in given))
    if variable.kind == "choice":
        return ValueRange(variable, tuple(values))
    values.sort()
    is_geometric = values[0] > 0 and len(values) > 3 and len({high / low for low, high in pairwise(values)}) == 1
    return ValueRange(variable, tuple(values), is_geometric or values[-1] > _WIDE * values[0] > 0, is_listed=True)


def _listed(variable: Variable, text: str, points: int) -> ValueRange:
    """Commas separate values, unless something else does, as in `65,536; 65,537`. A doubtful reading is told."""
    items = re.split(r"\s*;\s*|,?\s+", text)
    grouped = [item for item in items if _IN_THOUSANDS.fullmatch(item) and variable.kind in ("size", "int")]
    if len(items) == 1 or not grouped or not all(item in grouped or item.isdecimal() for item in items):
        if re.search(r"\d,0\d\d", text):
            raise BadInput(f"{words.quoted(text)} seems to use a thousands separator, but commas separate values.")
        items = [item for item in re.split(r"[,;]|(?<=\w)\s+(?!\s|[km]i?b?\b|b\b)(?=[\w-])", text) if item.strip()]
    span = _read(variable, items, points)
    if not grouped:
        return span
    told = phrase("{text} is read as the values {values}.", text=words.quoted(text), values=words.listed(span.values))
    how = phrase("To leave no doubt, write numbers without commas, and put semicolons between them.")
    return replace(span, ambiguity=words.sentences(told, how))


def _range(variable: Variable, parts: re.Match[str], points: int) -> ValueRange:
    low, high = sorted(_value(variable, parts[end]) for end in ("low", "high"))
    is_float = variable.kind == "float"
    if parts["step"]:
        if (step := _value(variable, parts["step"])) <= 0:
            raise BadInput("The step must be above 0.")
        _check_count((high - low) / step + 1)
        count = math.floor((high - low) / step + 1e-9) + 1 if is_float else (high - low) // step + 1
        return ValueRange(variable, _distinct((low + index * step for index in range(count)), is_float), is_listed=True)
    log = parts["spacing"] == "log" or (not parts["spacing"] and high > _WIDE * low > 0)
    if log and low <= 0:
        raise BadInput("A log range must start above 0.")
    if not is_float and high - low < points:
        return ValueRange(variable, tuple(range(low, high + 1)), log)
    values = [low]
    for left in range(points - 1, 1, -1):  # each step shares out what is left, as whole numbers crowd the start
        last = values[-1]
        value = last * (high / last) ** (1 / left) if log else last + (high - last) / left
        values.append(value if is_float else min(high - left + 1, max(last + 1, round(value))))
    return ValueRange(variable, _distinct([*values, high], is_float), log)


def _value(variable: Variable, given: object) -> Any:
    if variable.name == "dtype":
        return dtype_name(given)
    if variable.choices == (False, True):
        return parse.boolean(given)
    if variable.kind == "choice":
        return next((choice for choice in variable.choices if choice.lower() == str(given).strip().lower()), str(given))
    if variable.kind != "float":
        return parse.byte_count(given) if variable.name == "ub_bytes" else parse.integer(given)
    if not (value := parse.real(given)) == 0 and not 1e-100 < abs(value) < 1e100:
        raise BadInput(f"{words.quoted(given)} cannot be swept. Give 0, or a magnitude from 1e-100 to 1e100.")
    return value


def _check_count(count: float) -> None:
    if not 1 <= count < MOST_VALUES + 1:
        raise BadInput(f"Give from 1 to {MOST_VALUES:,} values, or a range such as 1..4096.")


def _distinct(values: Iterable[Any], is_float: bool) -> tuple[Any, ...]:
    return tuple(sorted(set(map(_rounded, values) if is_float else values)))


def _rounded(value: float) -> float:
    return float(f"{value:.{_FLOAT_DIGITS}g}")
