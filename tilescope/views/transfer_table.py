"""A plan's transfers as rows of a table."""

import math
from collections.abc import Callable, Iterator
from itertools import islice

from tilescope.base import words
from tilescope.base.translation import phrase, tr
from tilescope.formats.tables import to_csv
from tilescope.host.planning import Plan

_PREVIEWED = 200
_DOWNLOADED = 200_000
_SHOWN = (
    phrase("tile"),
    phrase("kind"),
    phrase("tensor"),
    phrase("offset"),
    phrase("bursts"),
    phrase("length"),
    phrase("stride"),
    phrase("bytes"),
)
_Cells = dict[str, object]


def _rows(plan: Plan, core: int, tile: int = 0) -> Iterator[_Cells]:
    for one in plan.schedule.transfers(core, tile):
        if one.strides is None:
            form: tuple[object, ...] = (*one.sizes, one.stride)
            elements = math.prod(one.sizes)
        else:
            form = ("NDDMA", words.shape(one.sizes), words.shape(one.strides))
            elements = math.prod(size for size, stride in zip(one.sizes, one.strides, strict=True) if stride)
        row: _Cells = {"core": core, "tile": one.tile, "kind": one.kind, "tensor": one.tensor, "offset": one.offset}
        row |= zip(("bursts", "length", "stride"), form, strict=True)
        yield row | {"bytes": elements * plan.schedule.tensors[one.tensor].itemsize}


def preview(plan: Plan, core: int, tile: int) -> list[dict[str, str]]:
    """As text, which stays exact past 2^53."""
    rows = islice(_rows(plan, core, tile), _PREVIEWED)
    headings = {name: tr(name) for name in _SHOWN}
    return [{label: str(row[name]) for name, label in headings.items()} for row in rows]


def download(plan: Plan, core: int, tile: int) -> tuple[str, Callable[[], str]]:
    """What the file will hold, and a function that makes it."""
    if plan.stats.transfers <= _DOWNLOADED:
        cores = range(plan.schedule.launched_cores)
        return tr("Every transfer of every core."), lambda: to_csv([row for one in cores for row in _rows(plan, one)])
    about = tr(
        "There are too many to list them all: this has up to {most:,} of core {core}, from tile {tile:,}.",
        most=_DOWNLOADED,
        core=core,
        tile=tile,
    )
    return about, lambda: to_csv(list(islice(_rows(plan, core, tile), _DOWNLOADED)))
