"""A search's numeric options, as people type them."""

from tilescope.base import parse
from tilescope.base.errors import BadInput


def whole_number(name: str, value: object, least: int, most: int) -> int:
    try:
        number = parse.integer(value)
    except BadInput as error:
        raise BadInput(f"{name}: {error}", name) from None
    if not least <= number <= most:
        raise BadInput(f"{name}: {number:,} is outside the range from {least:,} to {most:,}.", name)
    return number
