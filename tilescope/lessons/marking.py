"""Whether a typed prediction is the answer."""

import re

from tilescope.base import parse
from tilescope.base.errors import BadInput
from tilescope.base.translation import phrase

# Only what is counted may follow the number: "12 cores" is 12, but "12 thousand" is not.
_COUNTED = (
    "element|core|tile|tail|transfer|load|store|copy|copie|block|buffer|output|row|column|channel|sample|piece|pixel"
    "|value|unit|time|round|burst|sum|byte"
)
_COUNTED_IN_CHINESE = "元素|核|分块|尾块|连续段|搬运|搬入|搬出|数据块|缓冲区|输出|字节|行|块"
_UNIT = re.compile(
    rf"(?<=\d)\s*(?:(?:{_COUNTED})s?(?: used| in all)?|[个次](?:{_COUNTED_IN_CHINESE})?|{_COUNTED_IN_CHINESE})$"
)


def is_right(guess: str, answer: object, in_bytes: bool) -> bool:
    if not (guess := guess.strip().lower()):
        raise BadInput(phrase("Make a prediction first. A wrong one teaches as much as a right one."))
    if not isinstance(answer, int):
        return guess == str(answer).lower()
    number = _UNIT.sub("", guess)
    return (parse.byte_count(number) if in_bytes else parse.integer(number)) == answer
