"""One tile at a time, in words and element by element."""

import math
from dataclasses import dataclass

import numpy as np

from tilescope.base import parse, words
from tilescope.base.arithmetic import row_major_strides
from tilescope.base.errors import BadInput
from tilescope.host.planning import Plan
from tilescope.schedule.events import Events, Kind
from tilescope.schedule.places import at_ranges
from tilescope.schedule.protocol import Schedule
from tilescope.schedule.steps import LOST, OUTSIDE_BUFFER, PHASES, UNFILLED, Contents, Phase, Stored
from tilescope.values.inputs import Inputs, default_kind
from tilescope.views.grid import read_indices
from tilescope.views.maps import index_text

_MOST_TOLD = 6  # transfers of one kind in a sentence
_CAUSES = {UNFILLED: "UB that no load filled", OUTSIDE_BUFFER: "outside its UB buffer", LOST: "did not fit its buffer"}


@dataclass(frozen=True)
class Step:
    plan: Plan
    core: int
    tile: int
    stores: list[Stored]

    @property
    def length(self) -> int:
        return sum(len(store.at) for store in self.stores)

    def position(self, text: str) -> int:
        """The place of one of the stored elements, as it was typed."""
        if not 0 <= (position := parse.integer(text)) < max(1, self.length):
            raise BadInput(f"This tile stores {words.count(self.length, 'element')}, and has no position {position:,}.")
        return position

    def rows(self, start: int = 0, count: int = 256, with_output: bool = True) -> list[dict[str, str]]:
        """For some of the stored elements: where each comes from, where it goes, and the values."""
        rows: list[dict[str, str]] = []
        for store in self.stores:
            positions = range(len(store.at))[max(0, start) :][: count - len(rows)]
            rows += [self._row(store, position, with_output) for position in positions]
            start -= len(store.at)
        return rows

    def _row(self, store: Stored, position: int, with_output: bool) -> dict[str, str]:
        row = {}
        for nth, source in enumerate(store.sources):
            name = source.tensor + "'" * sum(other.tensor == source.tensor for other in store.sources[:nth])
            if source.mixed:
                row[f"{name} from"] = " to ".join(
                    self.name_of(source.tensor, int(source.elements[end])) for end in (0, -1)
                )
            else:
                row[f"{name} from"] = self.name_of(source.tensor, int(source.elements[position]))
                row[name] = words.value(source.values[position])
        if not with_output:
            return row
        row[f"{store.tensor} at"] = self.name_of(store.tensor, int(store.at[position]))
        return row | {
            f"new {store.tensor}" if store.tensor in row else store.tensor: words.value(store.values[position])
        }

    def name_of(self, tensor: str, element: int) -> str:
        if 0 <= element < self.plan.case.sizes[tensor]:
            return tensor + index_text(element, self.plan.case.shape_of(tensor))
        return _CAUSES.get(element) or f"outside {tensor} (offset {element:,})"


def step(plan: Plan, core: int, tile: int, inputs: Inputs | None = None) -> Step:
    """Simulate one tile of one core, at any size. A recorded kernel cannot be traced, so it has no stores here."""
    tracer, chosen = plan.kernel.tracer, plan.schedule.tile_at(core, tile)
    stores = tracer.stores(chosen, inputs or Inputs(plan.case, default_kind(plan.case))) if tracer else []
    return Step(plan, core, tile, stores)


def ub_at(plan: Plan, core: int, tile: int, phase: Phase) -> list[Contents]:
    tracer = plan.kernel.tracer
    return tracer.contents(plan.schedule.tile_at(core, tile), phase) if tracer else []


@dataclass(frozen=True)
class Origin:
    """Who writes an output element, and from what. `core` and `tile` are None if nobody does."""

    element: int
    core: int | None
    tile: int | None
    sources: list[str]
    sentence: str


def origin(plan: Plan, index: object) -> Origin:
    """`index` is of the first output, unless it begins with another's name."""
    schedule, shapes = plan.schedule, plan.case.output_shapes
    tensor = plan.case.output_name
    if isinstance(index, str):
        tensor = max((name for name in shapes if index.strip().startswith(name)), key=len, default=tensor)
        index = index.strip().removeprefix(tensor)
    element = _flat_index(tensor, shapes[tensor], index)
    name = tensor + index_text(element, shapes[tensor])
    owners = schedule.owners(tensor, np.array([element]))
    last, first = int(owners.last[0]), int(owners.first[0])
    if last < 0:
        return Origin(element, None, None, [], f"No core {'that was checked ' if owners.sampled else ''}writes {name}.")
    core, tile = schedule.core_and_number(last)
    sources = _sources(step(plan, core, tile), tensor, element)
    sentence = f"{tile_name(schedule, core, tile)} writes {name}"
    if plan.kernel.tracer:
        sentence += f", from {words.listed(sources) if sources else 'no input'}."
    else:
        sentence += f", at {at_ranges(schedule, tensor, np.array([[element, element + 1]]), last).get('source')}."
    if first != last:
        sentence += f" {tile_name(schedule, *schedule.core_and_number(first))} writes it too."
    return Origin(element, core, tile, sources, sentence)


def _flat_index(tensor: str, shape: tuple[int, ...], index: object) -> int:
    wanted = f"{tensor} has the shape {words.shape(shape)}. Give an index inside it for each axis, or one flat index."
    typed = read_indices(index, wanted)
    sizes = (math.prod(shape),) if len(typed) == 1 else shape
    if len(typed) != len(sizes) or not all(-size <= at < size for at, size in zip(typed, sizes, strict=True)):
        raise BadInput(wanted)
    return sum(at % size * stride for at, size, stride in zip(typed, sizes, row_major_strides(sizes), strict=True))


def _sources(stepped: Step, tensor: str, element: int) -> list[str]:
    here = [(store.at == element) & (store.tensor == tensor) for store in stepped.stores]
    found = np.flatnonzero(np.concatenate(here)).tolist() if here else []
    return [text for at in found[-1:] for key, text in stepped.rows(at, 1)[0].items() if key.endswith(" from")]


def tile_name(schedule: Schedule, core: int, tile: int) -> str:
    if schedule.takes_turns:
        return f"Block {core} (on core {core % schedule.case.cores}), tile {tile:,}"
    return f"Core {core}, tile {tile:,}"


def event_text(schedule: Schedule, event: Events) -> str:
    """What one row of a tile's events does in global memory."""
    tensor, kind = schedule.tensors[schedule.names[event.tensor]], Kind(int(event.kind))
    start, stop = int(event.start), int(event.stop)
    where = " to ".join(dict.fromkeys(tensor.name + index_text(end, tensor.shape) for end in (start, stop - 1)))
    if start < 0 or stop > tensor.size:
        where = f"{tensor.name} at flat {words.span(start, stop)}, out of bounds"
    if not event.is_copy:
        return f"{'writes' if event.is_write else 'reads'} the single value {where}"
    calls = f" in {event.calls:,} transfers" if event.calls > 1 else ""
    moved = int(event.calls * event.call_bytes) // tensor.itemsize
    return f"{kind.verb}s {where} ({words.count(moved, 'element')}{calls})"


def ranges_of(plan: Plan, core: int, tile: int) -> dict[str, list[str]]:
    """What a tile reads and writes in global memory, in words, under "load" and "store"."""
    schedule, tracer = plan.schedule, plan.kernel.tracer
    chosen = schedule.tile_at(core, tile)
    events, told = schedule.events(np.array([chosen])), {}
    for verb, writes in (("load", False), ("store", True)):
        rows = np.flatnonzero((events.tensor >= 0) & (events.is_write == writes)).tolist()
        told[verb] = [event_text(schedule, events.row(row)) for row in rows[:_MOST_TOLD]]
        if len(rows) > _MOST_TOLD:
            told[verb].append(f"makes {words.count(len(rows) - _MOST_TOLD, f'more {verb}')}")
    told["load"] += [f"keeps the {tensor} already in UB" for tensor in (tracer.kept(chosen) if tracer else [])]
    return told


def selection_text(plan: Plan, core: int, tile: int) -> str:
    schedule, told = plan.schedule, ranges_of(plan, core, tile)
    loads, load_bytes, stores, store_bytes = (int(column[core]) for column in plan.stats.traffic)
    tiles = words.count(int(schedule.tiles_per_core[core]), "tile")
    whole = (
        f"{tiles}, {words.count(loads, 'load')} ({words.size(load_bytes)}) and {words.count(stores, 'store')} "
        f"({words.size(store_bytes)})"
    )
    return (
        f"{tile_name(schedule, core, tile)} {words.listed(told['load'] + told['store'] or ['moves nothing'])}. "
        f"The {'block' if schedule.takes_turns else 'core'} has {whole}."
    )


def phase_text(plan: Plan, core: int, tile: int, phase: Phase) -> str:
    schedule = plan.schedule
    opening = tile_name(schedule, core, tile)
    if phase != "compute":
        return f"{opening} {words.listed(ranges_of(plan, core, tile)[phase] or [f'{phase}s nothing'])}."
    vector = schedule.events(np.array([schedule.tile_at(core, tile)]), Kind.VECTOR)
    if not len(vector.elements):
        return f"{opening} computes nothing: it stores straight from the buffer that it loaded."
    worked = words.count(int(vector.elements.sum()), "element" if plan.kernel.tracer else "byte")
    return f"{opening} has the vector unit work on {worked}, from UB to UB."


def next_phase(plan: Plan, core: int, tile: int, phase: Phase, direction: int) -> tuple[int, Phase] | None:
    """The tile and phase one step on (1) or back (-1) on the same core, if there is one."""
    tile, turn = divmod(tile * len(PHASES) + PHASES.index(phase) + direction, len(PHASES))
    return (tile, PHASES[turn]) if 0 <= tile < plan.schedule.tiles_per_core[core] else None
