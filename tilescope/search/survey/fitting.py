"""Which chips a profile may come from, by its block counts."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from tilescope.base import words
from tilescope.base.chips import CHIPS, Chip
from tilescope.formats.records import Entry

_CORE_COUNTS = sorted({chip.cores for chip in CHIPS.values()})
_TELLING_BLOCKS = 8  # fewer fit nearly any chip
_LARGE_CHIP = 40
_FAR_MORE = 10
_NAMED = 13


class ChipFit(NamedTuple):
    blocks: int  # of the widest launch that has a core for each block
    chips: list[Chip]  # the smallest that have so many cores

    @property
    def cores(self) -> int:
        return self.chips[0].cores

    def __str__(self) -> str:
        names = [chip.name for chip in self.chips]
        shown = names if len(names) <= _NAMED else [*names[: _NAMED - 1], f"{len(names) - _NAMED + 1} others"]
        smallest = "" if self.blocks == self.cores else ", and any larger one"
        return f"The profile's launches use up to {self.blocks} blocks, which fits {words.listed(shown)}{smallest}."


def fit_of(entries: Iterable[Entry]) -> ChipFit | None:
    launches = Counter(entry.measured_blocks for entry in entries if entry.measured_blocks)
    full = {cores: launches[cores] for cores in _CORE_COUNTS if cores >= _LARGE_CHIP and launches[cores]}
    # Blocks may take turns on the cores, so a stray launch of 64 among many of 48 does not make a chip of 64.
    usual = [cores for cores, count in full.items() if count * _FAR_MORE > max(full.values())]
    blocks = max(usual or [count for count in launches if count <= _CORE_COUNTS[-1]], default=0)
    if blocks < _TELLING_BLOCKS:
        return None
    cores = min(count for count in _CORE_COUNTS if count >= blocks)
    return ChipFit(blocks, [chip for chip in CHIPS.values() if chip.cores == cores])
