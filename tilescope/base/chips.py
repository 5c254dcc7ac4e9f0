"""Chip presets: vector cores and UB as CANN's platform files report them."""

import difflib
import re
from dataclasses import dataclass

from tilescope.base import words
from tilescope.base.errors import BadInput
from tilescope.base.families import FAMILIES, Memory
from tilescope.base.translation import phrase


@dataclass(frozen=True)
class Chip:
    name: str
    family: str
    cores: int
    ub_bytes: int
    mhz: int
    ddr_rate: int  # of global memory; it has no unit in the files, and reads as bytes a cycle for each core

    @property
    def label(self) -> str:
        return phrase("{name} · {cores}", name=self.name, cores=words.count(self.cores, "core"))


# Names, family, cores, MHz, ddr_rate.
_PRESETS = (
    ("910B2 910B2C", "A2", 48, 1800, 32),
    ("910B1", "A2", 48, 1850, 32),
    ("910B3", "A2", 40, 1800, 32),
    ("910B4 910B4-1", "A2", 40, 1500, 32),
    ("910_9391 910_9392", "A3", 48, 1850, 32),
    ("910_9381 910_9382", "A3", 48, 1800, 32),
    ("910_9372", "A3", 40, 1800, 32),
    ("910_9362 910_9363", "A3", 40, 1500, 32),
    ("950PR_950z", "950", 8, 1650, 2),
    ("950PR_9579", "950", 56, 1650, 16),
    ("950PR_957b 950PR_957bx 950PR_957c", "950", 56, 1650, 14),
    ("950PR_957d", "950", 56, 1650, 12),
    ("950PR_9589", "950", 64, 1650, 16),
    ("950PR_958b", "950", 64, 1650, 14),
    ("950PR_9599", "950", 72, 1800, 16),
    ("950DT_950x", "950", 16, 1650, 10),
    ("950DT_950y", "950", 16, 1650, 7),
    ("950DT_9571 950DT_9572", "950", 56, 1650, 40),
    ("950DT_9573 950DT_9574", "950", 56, 1650, 35),
    ("950DT_9575 950DT_9576", "950", 56, 1650, 31),
    ("950DT_9577 950DT_9578", "950", 56, 1650, 27),
    ("950DT_9581 950DT_9581x 950DT_9582 950DT_9582x", "950", 64, 1650, 40),
    ("950DT_9583 950DT_9584", "950", 64, 1650, 35),
    ("950DT_9585 950DT_9586", "950", 64, 1650, 31),
    ("950DT_9587 950DT_9588", "950", 64, 1650, 27),
    ("950DT_9591 950DT_9592 950DT_95A1 950DT_95A2", "950", 72, 1800, 40),
    ("950DT_9595 950DT_9596", "950", 72, 1800, 31),
    ("310P1", "310P", 10, 1060, 17),
    ("310P3", "310P", 8, 1060, 17),
    ("310P5", "310P", 8, 800, 17),
    ("310P7", "310P", 8, 550, 17),
    ("310B1 310B2 310B3", "310B", 1, 1224, 17),
    ("310B4", "310B", 1, 500, 8),
)
CHIPS = {
    name: Chip(name, family, cores, FAMILIES[family].vector.memories[Memory.UB], mhz, ddr_rate)
    for names, family, cores, mhz, ddr_rate in _PRESETS
    for name in names.split()
}
# A budget alone stands for one of these. Any other chip must be named: 8 cores with a 950's UB are far more likely
# to mean part of a large 950 than a 950PR_950z.
_USUAL = ("910B2", "910B3", "950PR_9579", "950PR_9589", "950PR_9599", "310P3")
_BY_BUDGET = {(CHIPS[name].cores, CHIPS[name].ub_bytes): CHIPS[name] for name in _USUAL}


def _key(name: object) -> str:
    return re.sub(r"[\s_-]", "", str(name)[:60].upper()).removeprefix("ASCEND")


_BY_KEY = {_key(name): chip for name, chip in CHIPS.items()}


def find_chip(name: object) -> Chip:
    if chip := CHIPS.get(str(name)) or _BY_KEY.get(_key(name)):
        return chip
    begun = [key for key in _BY_KEY if key.startswith(_key(name))]
    close = [_BY_KEY[key].name for key in begun or difflib.get_close_matches(_key(name), _BY_KEY, n=4, cutoff=0.7)]
    advice = f"Did you mean {words.listed(close, 'or')}?" if close else f"Use {words.listed(CHIPS, 'or')}."
    raise BadInput(f"{words.quoted(name)} is not a chip preset. {advice}", "soc")


def chip_with(cores: int, ub_bytes: int) -> Chip | None:
    return _BY_BUDGET.get((cores, ub_bytes))
