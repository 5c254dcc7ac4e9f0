"""The numbers that a lesson may quote. Each is read from the plan, so that no text can disagree with the pictures."""

from __future__ import annotations

import difflib
from collections.abc import Callable, Mapping
from functools import cached_property, lru_cache, partial
from typing import Any, Protocol, TypeAlias

import numpy as np

from tilescope.base import words
from tilescope.base.arithmetic import BLOCK_BYTES, ceil_div
from tilescope.base.errors import BadInput
from tilescope.base.families import Memory
from tilescope.checks import Finding, Report
from tilescope.cost import estimate
from tilescope.engine.checking import check
from tilescope.host.planning import plan
from tilescope.lessons.transfers import stop_of
from tilescope.model.case import Case
from tilescope.views.lanes import REGISTER_BYTES

Setting: TypeAlias = Mapping[str, str]  # a value for each control
_C_TYPES = {"float16": "half", "float32": "float", "float64": "double"}
_CUBE_MEMORIES = (Memory.L1, Memory.L0A, Memory.L0B, Memory.L0C)


class Settings(Protocol):
    """The lesson, as far as facts about its other settings need it."""

    def facts(self, setting: Setting) -> Facts: ...

    def along_first(self, setting: Setting) -> dict[str, Setting]: ...


class _Planned:
    def __init__(self, case: Case, edit: Mapping[str, Any]) -> None:
        self.plan = plan(case, edit)

    @cached_property
    def report(self) -> Report:
        return check(self.plan)


@lru_cache(maxsize=64)
def _planned(case: Case, edit: tuple[tuple[str, str], ...], operator: int) -> _Planned:
    """Saving an operator's file makes another operator of the same name, so its identity is part of the key."""
    return _Planned(case, dict(edit))


class Facts:
    """Looks a name up in FACTS, then in the case, the tiling data and the controls, and last in SPARE_FACTS."""

    def __init__(self, case: Case, edit: Mapping[str, Any], setting: Setting, lesson: Settings) -> None:
        self._planned = _planned(case, tuple(edit.items()), id(case.operator))
        self.plan, self.case, self.stats = self._planned.plan, case, self._planned.plan.stats
        self.setting, self._lesson = setting, lesson
        shapes = {name: words.shape(case.shape_of(name)) for name in case.sizes}
        platform = {"dtype": case.dtype, "cores": case.cores, "ub_bytes": case.ub_bytes}
        self._given = {**setting, **self.plan.tiling, **case.attrs, **shapes, **platform}

    def __contains__(self, name: str) -> bool:
        return name in FACTS or name in self._given or name in SPARE_FACTS

    def __getitem__(self, name: str) -> Any:
        if "@" in name:
            return self._elsewhere(*name.split("@", 1))
        if name in FACTS:
            return FACTS[name](self)
        if name in self._given:
            return self._given[name]
        if name in SPARE_FACTS:
            return SPARE_FACTS[name](self)
        close = difflib.get_close_matches(name, [*FACTS, *self._given, *SPARE_FACTS], n=1)
        advice = f"Did you mean {close[0]}?" if close else f"To show the braces themselves, write \\{{{name}}}."
        raise BadInput(f"There is no fact {words.quoted(name)}. {advice}")

    def _elsewhere(self, name: str, changes: str) -> Any:
        changed = dict(change.partition("=")[::2] for change in changes.split("&"))
        if unknown := changed.keys() - self.setting.keys():
            raise BadInput(f"There is no control {words.quoted(unknown.pop())}.")
        return self._lesson.facts({**self.setting, **changed})[name]

    @property
    def report(self) -> Report:
        return self._planned.report

    @property
    def is_sound(self) -> bool:
        return not self.report.of("error")

    @property
    def marked_error(self) -> Finding | None:
        """The one to show on the picture: the first that has marks, and a write before a read of an input."""
        marked = [error for error in self.report.of("error") if len(error.marks)]
        return min(marked, key=lambda error: error.tensor in self.case.inputs, default=None)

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

    def last_store(self) -> range:
        """The elements of the last core's last store."""
        stores = [copy for copy in self.plan.schedule.transfers(self.plan.block_dim - 1) if copy.kind == "store"]
        return range(stores[-1].offset, stop_of(stores[-1])) if stores else range(0)

    def bytes_used(self, memory: Memory) -> int:
        return self.plan.schedule.bytes_used(memory)

    def cube_bytes(self, memory: Memory) -> int:
        return self.case.cube_bytes[memory.name]

    def times_loaded(self, nth: int) -> int:
        """Of the first element of a matmul's first or second input."""
        if not self.plan.schedule.multiplies or nth >= len(self.case.inputs):
            raise BadInput("The facts loads_of_a and loads_of_b are about a matmul.")
        return int(self.plan.schedule.times_loaded([*self.case.inputs][nth], np.zeros(1, int))[0])

    def double_buffering_saves(self) -> float:
        return 1 - estimate(self.plan, True).microseconds / estimate(self.plan, False).microseconds

    def fastest(self) -> str:
        """The value of the first control that takes the least time."""
        settings = self._lesson.along_first(self.setting)
        return min(settings, key=lambda value: estimate(self._lesson.facts(settings[value]).plan).microseconds)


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
# These give way to a control or a field of the same name.
SPARE_FACTS: dict[str, Callable[[Facts], int | float | str]] = {
    "c_type": lambda f: _C_TYPES.get(f.case.dtype, f"{f.case.dtype}_t"),
    "last_store_start": lambda f: f.last_store().start,
    "last_store_elements": lambda f: len(f.last_store()),
    "last_store_real": lambda f: max(0, min(f.last_store().stop, f["elements"]) - f.last_store().start),
    "bursts": lambda f: int((f.plan.schedule.summary.transfers * f.plan.schedule.summary.bursts).sum()),
    "register_bytes": lambda f: REGISTER_BYTES,
    "lanes": lambda f: REGISTER_BYTES // f.case.itemsize,
    "repeats": lambda f: ceil_div(f["last_core_last_tile"], f["lanes"]),
    "last_lanes": lambda f: (f["last_core_last_tile"] - 1) % f["lanes"] + 1,
    "lanes_off": lambda f: f["lanes"] - f["last_lanes"],
    "microseconds": lambda f: float(f"{estimate(f.plan).microseconds:.3g}"),
    "single_time": lambda f: str(estimate(f.plan, False)),
    "double_time": lambda f: str(estimate(f.plan, True)),
    "double_saves": lambda f: words.percent(f.double_buffering_saves()),
    "fastest": lambda f: f.fastest(),
    "loads_of_a": lambda f: f.times_loaded(0),
    "loads_of_b": lambda f: f.times_loaded(1),
    **{f"{one.name.lower()}_bytes_used": partial(Facts.bytes_used, memory=one) for one in _CUBE_MEMORIES},
    **{f"{one.name.lower()}_bytes": partial(Facts.cube_bytes, memory=one) for one in _CUBE_MEMORIES},
}
