"""What the searches' options have in common."""

from collections.abc import Callable

from tilescope import parse
from tilescope.errors import BadInput

Progress = Callable[[float, str], None]  # the share that is done, and what is under way. It may raise, to stop.


def whole_number(name: str, value: object, least: int, most: int) -> int:
    try:
        number = parse.integer(value)
    except BadInput as error:
        raise BadInput(f"{name}: {error}", name) from None
    if not least <= number <= most:
        raise BadInput(f"{name}: {number:,} is outside the range from {least:,} to {most:,}.", name)
    return number
