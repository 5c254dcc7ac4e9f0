"""Numbers and names as people read them."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from tilescope.base.translation import phrase, worded

_COMMA = phrase("{one}, {other}")
_LISTS = {"and": phrase("{others} and {last}"), "or": phrase("{others} or {last}")}
_POWERS = (phrase("{digits} million"), phrase("{digits} billion"), phrase("{digits} trillion"))


def count(number: int, noun: str) -> str:
    return worded(f"{number:,} {noun}{'' if number == 1 else 's'}", f"{{number:,}} {noun}s", {"number": number})


def index(position: int) -> str:
    return f"{position:,}" if position >= 100_000 else str(position)


def large(number: int) -> str:
    """Exact while it is short, and then to three digits."""
    if number < 10**7:
        return f"{number:,}"
    power = min(4, (len(str(number)) - 1) // 3)
    digits = f"{number / 1000**power:,.{int(number < 100 * 1000**power)}f}"
    return phrase(_POWERS[power - 2], digits=digits)


def value(element: Any, digits: int | None = None) -> str:
    """An element of a tensor: as many digits as tell it from its neighbours, or only `digits`."""
    if element.dtype.kind in "iub":
        return str(int(element))
    return f"{float(element):.{digits}g}" if digits else str(element)


def size(n_bytes: float) -> str:
    if n_bytes < 10_000:
        return f"{n_bytes:,.0f} B"
    for unit in ("KiB", "MiB", "GiB", "TiB", "PiB"):
        n_bytes /= 1024
        if n_bytes < 1024 or unit == "PiB":
            break
    return f"{n_bytes:,.1f} {unit}".replace(".0 ", " ")


def percent(share: float) -> str:
    if 0 < share < 0.001:
        return "<0.1%"
    return f"{share:.1%}" if 0 < share < 0.1 else f"{share:.0%}"


def shape(sizes: Sequence[int]) -> str:
    return f"[{','.join(map(str, sizes))}]"


def brief_shape(sizes: Sequence[int], letters: int = 24) -> str:
    """A shape for a title: axes in the middle give way until it fits."""
    text = shape(sizes)
    for kept in range(len(sizes) - 2, 0, -1):
        if len(text) > letters:
            text = f"{shape(sizes[:kept])[:-1]},…,{sizes[-1]}]"
    return text


def span(start: int, stop: int) -> str:
    """A half-open range, told by its first and last member."""
    return f"{start:,}" if stop - start == 1 else phrase("{first:,} to {last:,}", first=start, last=stop - 1)


def listed(names: Iterable[object], joiner: str = "and") -> str:
    *others, last = [*map(str, names)] or [phrase("none")]
    if not others:
        return last
    return phrase(_LISTS[joiner], others=joined(others), last=last)


def joined(items: Sequence[str], joint: str = _COMMA) -> str:
    """Like str.join, but phrases stay translatable. It halves the list, so that a long one nests only a little."""
    if len(items) < 2:
        return items[0] if items else ""
    half = len(items) // 2
    return phrase(joint, one=joined(items[:half], joint), other=joined(items[half:], joint))


def sentences(*items: str | None) -> str:
    """Those that are not empty, one after another."""
    return joined([item for item in items if item], phrase("{one} {other}"))


def clauses(*items: str | None) -> str:
    """Those that are not empty, with semicolons between."""
    return joined([item for item in items if item], phrase("{one}; {other}"))


def snake_case(name: str) -> str:
    """AddCustom is add_custom, and RMSNormV2 is rms_norm_v2."""
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name).lower()


def spoken(name: str) -> str:
    """A finding's name within a sentence."""
    return phrase(" ".join("UB" if word == "ub" else word for word in name.split("_")))


def quoted(value: object) -> str:
    """A user's value, short enough for a message."""
    text = "a very long number" if isinstance(value, int) and value.bit_length() > 200 else str(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def printable(line: str) -> str:
    """A file's text cannot start a new line or steer the terminal."""
    return line if line.isprintable() else "".join(letter if letter.isprintable() else " " for letter in line)
