"""Chip presets: vector cores and UB as CANN's platform files report them."""

from dataclasses import dataclass

from tilescope.base import words
from tilescope.base.errors import BadInput


@dataclass(frozen=True)
class Chip:
    name: str
    family: str
    cores: int
    ub_bytes: int
    mhz: int

    @property
    def label(self) -> str:
        return f"{self.name} · {words.count(self.cores, 'core')}"


# Where presets have the same cores and UB, the first stands for them all.
_PRESETS = (
    ("910B2 910B2C", "A2", 48, 196352, 1800),
    ("910B1", "A2", 48, 196352, 1850),
    ("910B3", "A2", 40, 196352, 1800),
    ("910B4", "A2", 40, 196352, 1500),
    ("910_9391 910_9392", "A3", 48, 196352, 1850),
    ("910_9381 910_9382", "A3", 48, 196352, 1800),
    ("910_9372", "A3", 40, 196352, 1800),
    ("910_9362 910_9363", "A3", 40, 196352, 1500),
    ("950PR_9579 950DT_9571 950DT_9572", "950", 56, 253952, 1650),
    ("950PR_9589 950DT_9581 950DT_9582", "950", 64, 253952, 1650),
    ("950PR_9599 950DT_9591 950DT_9592", "950", 72, 253952, 1800),
    ("310P3", "310P", 8, 262144, 1060),
    ("310B1 310B2 310B3", "310B", 1, 253952, 1224),
    ("310B4", "310B", 1, 253952, 500),
)
CHIPS = {name: Chip(name, *figures) for names, *figures in _PRESETS for name in names.split()}  # type: ignore[arg-type]
# A 310B must be named: its budget is also that of one core of a 950, which is what people mean by it.
_BY_BUDGET = {(chip.cores, chip.ub_bytes): chip for chip in reversed(CHIPS.values()) if chip.cores > 1}


def find_chip(name: object) -> Chip:
    if chip := CHIPS.get(str(name).strip().upper().removeprefix("ASCEND").strip(" _-")):
        return chip
    raise BadInput(f"{words.quoted(name)} is not a chip preset. Use {words.listed(CHIPS, 'or')}.", "soc")


def chip_with(cores: int, ub_bytes: int) -> Chip | None:
    return _BY_BUDGET.get((cores, ub_bytes))
