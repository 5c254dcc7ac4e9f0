"""A mode's colour, which is the same in every picture of its operator."""

import zlib
from contextlib import suppress
from functools import lru_cache

from tilescope.base.errors import Rejected
from tilescope.figures.style import CATEGORIES, oklch
from tilescope.host.planning import plan
from tilescope.model.case import examples
from tilescope.model.declaration import Operator


def mode_colour(operator: Operator, mode: str) -> str:
    """The modes of the examples take the palette in turn. Any other gets a colour from its name."""
    known = _modes_of(operator)[: len(CATEGORIES)]
    return CATEGORIES[known.index(mode)] if mode in known else oklch(0.7, 0.12, 60 + zlib.crc32(mode.encode()) % 280)


@lru_cache(maxsize=32)
def _modes_of(operator: Operator) -> list[str]:
    modes = []
    for case in examples(operator).values():
        with suppress(Rejected):
            modes.append(plan(case).mode)
    return list(dict.fromkeys(modes))
