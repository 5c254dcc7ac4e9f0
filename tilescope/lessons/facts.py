"""The numbers that a lesson may quote. Each is read from the plan, so that no text can disagree with the pictures."""

from __future__ import annotations

import difflib
import itertools
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from tilescope.base import words
from tilescope.base.arithmetic import BLOCK_BYTES, ceil_div
from tilescope.base.errors import BadInput
from tilescope.checks import Report, check
from tilescope.cost import estimate
from tilescope.host.planning import Plan

_LISTED_TRANSFERS = 9


class Facts:
    """Looks a name up in FACTS, then in the case, the tiling data and the controls."""

    def __init__(self, plan: Plan, setting: Mapping[str, str]) -> None:
        self.plan, self.case, self.stats = plan, plan.case, plan.stats
        shapes = {name: words.shape(self.case.shape_of(name)) for name in self.case.sizes}
        platform = {"dtype": self.case.dtype, "cores": self.case.cores, "ub_bytes": self.case.ub_bytes}
        self._given = {**setting, **plan.tiling, **self.case.attrs, **shapes, **platform}

    def __getitem__(self, name: str) -> Any:
        if name in FACTS:
            return FACTS[name](self)
        if name in self._given:
            return self._given[name]
        close = difflib.get_close_matches(name, [*FACTS, *self._given], n=1)
        raise BadInput(f"There is no fact {words.quoted(name)}." + "".join(f" Did you mean {c}?" for c in close))

    @cached_property
    def report(self) -> Report:
        return check(self.plan)

    @property
    def is_sound(self) -> bool:
        return not self.report.of("error")

    def amount(self, finding: str) -> int:
        return next((found.amount for found in self.report.findings if found.name == finding), 0)

    def share(self, core: int) -> int:
        return int(self.stats.traffic.store_bytes[core]) // self.case.tensors[self.case.output_name].itemsize

    def last_tile(self, core: int) -> int:
        schedule = self.plan.schedule
        if not (tiles := int(schedule.tiles_per_core[core])):
            return 0
        events = schedule.events(np.array([schedule.tile_at(core, tiles - 1)]))
        return int(events.elements[schedule.leads(events)].sum())

    def first_transfers(self) -> list[dict[str, Any]]:
        """How core 0 begins, as the rows of a table."""
        rows = []
        for copy in itertools.islice(self.plan.schedule.transfers(0), _LISTED_TRANSFERS):
            loops = list(zip(copy.sizes, copy.strides or (copy.stride, 1), strict=True))
            stop = copy.offset + sum((size - 1) * stride for size, stride in loops) + 1
            rows.append(
                {
                    "Tile": copy.tile,
                    "Core 0 copies": "GM → UB" if copy.kind == "load" else "UB → GM",
                    "Tensor": copy.tensor,
                    "Elements in GM": words.span(copy.offset, stop),
                    "Elements in UB": int(np.prod(copy.sizes)),
                }
            )
        return rows


FACTS: dict[str, Callable[[Facts], int | str]] = {
    "block_bytes": lambda f: BLOCK_BYTES,
    "element_bytes": lambda f: f.case.itemsize,
    "block_elements": lambda f: BLOCK_BYTES // f.case.itemsize,
    "elements": lambda f: f.case.sizes[f.case.output_name],
    "tensor_bytes": lambda f: f.case.sizes[f.case.output_name] * f.case.itemsize,
    "blocks": lambda f: ceil_div(f.case.sizes[f.case.output_name] * f.case.itemsize, BLOCK_BYTES),
    "chip": lambda f: f.case.chip.name,
    "chip_cores": lambda f: f.case.chip.cores,
    "chip_ub_bytes": lambda f: f.case.chip.ub_bytes,
    "tiling_key": lambda f: f.plan.tiling_key,
    "mode": lambda f: f.plan.mode,
    "cores_used": lambda f: f.stats.cores_used,
    "balance": lambda f: words.percent(f.stats.balance),
    "first_share": lambda f: f.share(0),
    "last_share": lambda f: f.share(-1),
    "tiles": lambda f: f.stats.tiles,
    "first_core_tiles": lambda f: int(f.plan.schedule.tiles_per_core[0]),
    "largest_tile": lambda f: f.stats.largest_tile,
    "tails": lambda f: f.stats.tails,
    "first_core_last_tile": lambda f: f.last_tile(0),
    "last_core_last_tile": lambda f: f.last_tile(f.plan.block_dim - 1),
    "ub_buffers": lambda f: len(f.plan.schedule.slots),
    "ub_bytes_used": lambda f: f.stats.ub_bytes_used,
    "transfers": lambda f: f.stats.transfers,
    "loads": lambda f: int(f.stats.traffic.loads.sum()),
    "loaded_bytes": lambda f: int(f.stats.traffic.load_bytes.sum()),
    "stores": lambda f: int(f.stats.traffic.stores.sum()),
    "stored_elements": lambda f: sum(map(f.share, range(f.plan.block_dim))),
    "time": lambda f: str(estimate(f.plan)),
    "limit": lambda f: estimate(f.plan).limit,
    "verdict": lambda f: f.report.verdict,
    "unwritten": lambda f: f.amount("unwritten_output"),
    "past_the_end": lambda f: f.amount("write_out_of_bounds"),
    "uninitialised": lambda f: f.amount("uninitialised_read"),
    "overflow_bytes": lambda f: f.amount("ub_overflow"),
}
