"""One tile at a time, in words and element by element."""

import math
from dataclasses import dataclass

import numpy as np

from tilescope.base import parse, words
from tilescope.base.arithmetic import row_major_strides
from tilescope.base.errors import BadInput
from tilescope.base.translation import phrase, tr
from tilescope.host.planning import Plan
from tilescope.schedule.events import Events, Kind
from tilescope.schedule.places import at_ranges
from tilescope.schedule.protocol import Schedule
from tilescope.schedule.steps import LOST, OUTSIDE_BUFFER, PHASES, UNFILLED, Contents, Ingredient, Phase, Stored
from tilescope.values.inputs import Inputs, default_kind
from tilescope.views.grid import read_indices
from tilescope.views.maps import index_text, unit_of

_MOST_TOLD = 6  # transfers of one kind in a sentence
_MOST_TOLD_ON_CUBE = 2  # the later steps along K are like the first
_CAUSES = {
    UNFILLED: phrase("UB that no load filled"),
    OUTSIDE_BUFFER: phrase("outside its UB buffer"),
    LOST: phrase("did not fit its buffer"),
}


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
            raise BadInput(
                tr(
                    "This tile stores {elements}, and has no position {position:,}.",
                    elements=words.count(self.length, "element"),
                    position=position,
                )
            )
        return position

    def rows(self, start: int = 0, count: int = 256, with_output: bool = True) -> list[dict[str, str]]:
        """For some of the stored elements: where each comes from, where it goes, and the values."""
        rows: list[dict[str, str]] = []
        for store in self.stores:
            positions = range(len(store.at))[max(0, start) :][: count - len(rows)]
            rows += [self._row(store, position, with_output) for position in positions]
            start -= len(store.at)
        return rows

    def sources_at(self, position: int) -> list[str]:
        """The elements from which one stored element is made."""
        for store in self.stores:
            if position < len(store.at):
                return [self._source(source, position) for source in store.sources]
            position -= len(store.at)
        return []

    def _source(self, source: Ingredient, position: int) -> str:
        ends = (0, -1) if source.mixed else (position, position)
        return _between(*(self.name_of(source.tensor, int(source.elements[end])) for end in ends))

    def _row(self, store: Stored, position: int, with_output: bool) -> dict[str, str]:
        row = {}
        for nth, source in enumerate(store.sources):
            name = source.tensor + "'" * sum(other.tensor == source.tensor for other in store.sources[:nth])
            row[tr("{tensor} from", tensor=name)] = self._source(source, position)
            if not source.mixed:
                row[name] = words.value(source.values[position])
        if not with_output:
            return row
        row[tr("{tensor} at", tensor=store.tensor)] = self.name_of(store.tensor, int(store.at[position]))
        return row | {
            tr("new {tensor}", tensor=store.tensor) if store.tensor in row else store.tensor: words.value(
                store.values[position]
            )
        }

    def name_of(self, tensor: str, element: int) -> str:
        if 0 <= element < self.plan.case.sizes[tensor]:
            return tensor + index_text(element, self.plan.case.shape_of(tensor))
        return tr(_CAUSES.get(element, "")) or tr("outside {tensor} (offset {offset:,})", tensor=tensor, offset=element)


def _between(first: str, last: str) -> str:
    return first if first == last else tr("{first} to {last}", first=first, last=last)


def step(plan: Plan, core: int, tile: int, inputs: Inputs | None = None) -> Step:
    """Simulate one tile of one core, at any size. A recorded kernel cannot be traced, so it has no stores here."""
    tracer, chosen = plan.kernel.tracer, plan.schedule.tile_at(core, tile)
    stores = tracer.stores(chosen, inputs or Inputs(plan.case, default_kind(plan.case))) if tracer else []
    return Step(plan, core, tile, stores)


def ub_at(plan: Plan, core: int, tile: int, phase: Phase) -> list[Contents]:
    tracer = plan.kernel.tracer
    return tracer.contents(plan.schedule.tile_at(core, tile), phase) if tracer else []


@dataclass(frozen=True)
class ElementOrigin:
    """Who writes an output element, and from what. `core` and `tile` are None if nobody does."""

    element: int
    core: int | None
    tile: int | None
    sources: list[str]
    sentence: str


def origin(plan: Plan, index: object) -> ElementOrigin:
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
        nobody = tr("No core writes {element}.", element=name)
        if owners.sampled:
            nobody = tr("No core that was checked writes {element}.", element=name)
        return ElementOrigin(element, None, None, [], nobody)
    core, tile = schedule.core_and_number(last)
    sources = _sources(step(plan, core, tile), tensor, element)
    who = {"tile": tile_name(schedule, core, tile), "element": name}
    if plan.kernel.tracer:
        sentence = tr(
            "{tile} writes {element}, from {sources}.", **who, sources=words.listed(sources or [tr("no input")])
        )
    else:
        line = at_ranges(schedule, tensor, np.array([[element, element + 1]]), last).get("source")
        sentence = tr("{tile} writes {element}, at {line}.", **who, line=line)
    if first != last:
        sentence += " " + tr("{tile} writes it too.", tile=tile_name(schedule, *schedule.core_and_number(first)))
    return ElementOrigin(element, core, tile, sources, sentence)


def _flat_index(tensor: str, shape: tuple[int, ...], index: object) -> int:
    wanted = tr(
        "{tensor} has the shape {shape}. Give an index inside it for each axis, or one flat index.",
        tensor=tensor,
        shape=words.shape(shape),
    )
    typed = read_indices(index, wanted)
    sizes = (math.prod(shape),) if len(typed) == 1 else shape
    if len(typed) != len(sizes) or not all(-size <= at < size for at, size in zip(typed, sizes, strict=True)):
        raise BadInput(wanted)
    return sum(at % size * stride for at, size, stride in zip(typed, sizes, row_major_strides(sizes), strict=True))


def _sources(stepped: Step, tensor: str, element: int) -> list[str]:
    here = [(store.at == element) & (store.tensor == tensor) for store in stepped.stores]
    found = np.flatnonzero(np.concatenate(here)).tolist() if here else []
    return [text for at in found[-1:] for text in stepped.sources_at(at)]


def tile_name(schedule: Schedule, core: int, tile: int) -> str:
    if schedule.mix.cube and schedule.mix.vector:  # the maps number all cores together, and the kernel each kind
        return tr("Core {core} ({name}), tile {tile:,}", core=core, name=schedule.core_name(core), tile=tile)
    if schedule.takes_turns:
        return tr(
            "Block {block} (on core {core}), tile {tile:,}", block=core, core=core % schedule.cores_at_once, tile=tile
        )
    return tr("Core {core}, tile {tile:,}", core=core, tile=tile)


def event_text(schedule: Schedule, event: Events) -> str:
    """What one row of a tile's events does in global memory."""
    tensor = schedule.tensors[schedule.names[event.tensor]]
    start, stop = int(event.start), int(event.stop)
    where = _between(*(tensor.name + index_text(end, tensor.shape) for end in (start, stop - 1)))
    if start < 0 or stop > tensor.size:
        where = tr("{tensor} at flat {span}, out of bounds", tensor=tensor.name, span=words.span(start, stop))
    if not event.is_copy:
        if event.is_write:
            return tr("writes the single value {where}", where=where)
        return tr("reads the single value {where}", where=where)
    moved = words.count(int(event.calls * event.call_bytes) // tensor.itemsize, "element")
    if event.calls > 1:
        moved = tr("{elements} in {calls:,} transfers", elements=moved, calls=event.calls)
    if event.is_write:
        return tr("stores {where} ({moved})", where=where, moved=moved)
    return tr("loads {where} ({moved})", where=where, moved=moved)


def ranges_of(plan: Plan, core: int, tile: int) -> dict[str, list[str]]:
    """What a tile reads and writes in global memory, in words, under "load" and "store"."""
    schedule, tracer = plan.schedule, plan.kernel.tracer
    chosen = schedule.tile_at(core, tile)
    events, told = schedule.events(np.array([chosen])), {}
    for verb, writes in (("load", False), ("store", True)):
        rows = np.flatnonzero((events.tensor >= 0) & (events.is_write == writes)).tolist()
        most = _MOST_TOLD_ON_CUBE if schedule.mix.is_cube(core) else _MOST_TOLD
        told[verb] = [event_text(schedule, events.row(row)) for row in rows[:most]]
        if rest := int(events.calls[rows[most:]].sum()):
            more = words.count(rest, "more store") if writes else words.count(rest, "more load")
            told[verb].append(tr("makes {more}", more=more))
    told["load"] += [
        tr("keeps the {tensor} already in UB", tensor=tensor) for tensor in (tracer.kept(chosen) if tracer else [])
    ]
    return told


def selection_text(plan: Plan, core: int, tile: int) -> str:
    schedule, told = plan.schedule, ranges_of(plan, core, tile)
    loads, load_bytes, stores, store_bytes = (int(column[core]) for column in plan.stats.traffic)
    whole = tr(
        "The {unit} has {tiles}, {loads} ({load_size}) and {stores} ({store_size}).",
        unit=unit_of(schedule),
        tiles=words.count(int(schedule.tiles_per_core[core]), "tile"),
        loads=words.count(loads, "load"),
        load_size=words.size(load_bytes),
        stores=words.count(stores, "store"),
        store_size=words.size(store_bytes),
    )
    return f"{tile_does(schedule, core, tile, told['load'] + told['store'] or [tr('moves nothing')])} {whole}"


def tile_does(schedule: Schedule, core: int, tile: int, deeds: list[str]) -> str:
    return tr("{tile} {does}.", tile=tile_name(schedule, core, tile), does=words.listed(deeds))


def phase_text(plan: Plan, core: int, tile: int, phase: Phase) -> str:
    schedule = plan.schedule
    if phase != "compute":
        nothing = tr("loads nothing") if phase == "load" else tr("stores nothing")
        return tile_does(schedule, core, tile, ranges_of(plan, core, tile)[phase] or [nothing])
    vector = schedule.events(np.array([schedule.tile_at(core, tile)]), Kind.VECTOR)
    amount = int(vector.elements.sum())
    worked = words.count(amount, "element") if plan.kernel.tracer else words.count(amount, "byte")
    does = tr("has the vector unit work on {amount}, from UB to UB", amount=worked)
    if not len(vector.elements):
        does = tr("computes nothing: it stores straight from the buffer that it loaded")
    return tile_does(schedule, core, tile, [does])


def next_phase(plan: Plan, core: int, tile: int, phase: Phase, direction: int) -> tuple[int, Phase] | None:
    """The tile and phase one step on (1) or back (-1) on the same core, if there is one."""
    tile, turn = divmod(tile * len(PHASES) + PHASES.index(phase) + direction, len(PHASES))
    return (tile, PHASES[turn]) if 0 <= tile < plan.schedule.tiles_per_core[core] else None
