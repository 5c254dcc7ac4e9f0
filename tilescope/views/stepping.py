"""One tile at a time, on the simulator, making only the data that the tile touches."""

from dataclasses import dataclass

import numpy as np

from tilescope.base import parse, words
from tilescope.base.arithmetic import Array, row_major_strides
from tilescope.base.dtypes import numpy_dtype, poison
from tilescope.base.errors import BadInput, TooLarge
from tilescope.host.planning import Plan
from tilescope.kernels.nests.schedule import Schedule
from tilescope.kernels.nests.simulator.batches import groups_of
from tilescope.kernels.nests.simulator.memory import LOST, OUTSIDE_BUFFER, UNFILLED
from tilescope.kernels.nests.simulator.trace import trace
from tilescope.model.case import OUTPUT
from tilescope.values.inputs import Inputs, default_kind
from tilescope.views.contents import PHASES, Phase
from tilescope.views.grid import read_indices
from tilescope.views.maps import index_text

_LONGEST_TILE = 2**22
_CAUSES = {UNFILLED: "UB that no load filled", OUTSIDE_BUFFER: "outside its UB buffer", LOST: "did not fit its buffer"}


@dataclass(frozen=True)
class Operand:
    tensor: str
    sources: Array  # flat elements of the tensor, one for each stored element, or all that it mixes
    values: Array
    mixed: bool


@dataclass(frozen=True)
class Stored:
    """One store of a tile, element by element."""

    at: Array
    values: Array
    operands: list[Operand]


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
        for nth, operand in enumerate(store.operands):
            name = operand.tensor + "'" * sum(other.tensor == operand.tensor for other in store.operands[:nth])
            if operand.mixed:
                row[f"{name} from"] = " to ".join(
                    self.name_of(operand.tensor, int(operand.sources[end])) for end in (0, -1)
                )
            else:
                row[f"{name} from"] = self.name_of(operand.tensor, int(operand.sources[position]))
                row[name] = words.value(operand.values[position])
        if not with_output:
            return row
        return row | {"y at": self.name_of(OUTPUT, int(store.at[position])), "y": words.value(store.values[position])}

    def name_of(self, tensor: str, element: int) -> str:
        if 0 <= element < self.plan.schedule.sizes[tensor]:
            return tensor + index_text(element, self.plan.case.shape_of(tensor))
        return _CAUSES.get(element) or f"outside {tensor} (offset {element:,})"


def step(plan: Plan, core: int, tile: int, inputs: Inputs | None = None) -> Step:
    """Simulate one tile of one core, at any size."""
    schedule, inputs = plan.schedule, inputs or Inputs(plan.case, default_kind(plan.case))
    chosen = schedule.tile_at(core, tile)
    if any(np.max(access.elements) > _LONGEST_TILE for access in schedule.accesses(np.array([chosen]))):
        raise TooLarge(f"This tile moves over {_LONGEST_TILE:,} elements at once, too many to step through.")
    stores = []
    for group, part, at, sources in trace(groups_of(schedule, [chosen])):
        values = [_values_at(inputs, feed.tensor, source) for feed, source in zip(group.feeds, sources, strict=True)]
        operands = []
        for feed, source, value in zip(group.feeds, sources, values, strict=True):
            mixed = feed.width is None and feed.loaded > 1
            shape = source.shape if mixed else at.shape
            operands.append(
                Operand(feed.tensor, np.broadcast_to(source, shape)[0], np.broadcast_to(value, shape)[0].copy(), mixed)
            )
        with np.errstate(all="ignore"):
            stores.append(Stored(at[0], group.result(values, part)[0], operands))
    return Step(plan, core, tile, stores)


def _values_at(inputs: Inputs, tensor: str, elements: Array) -> Array:
    inside = (elements >= 0) & (elements < inputs.case.sizes[tensor])
    values = np.full(elements.shape, poison(numpy_dtype(inputs.case.dtype)))
    values[inside] = inputs.at(tensor, elements[inside])
    return values


@dataclass(frozen=True)
class Origin:
    """Who writes an output element, and from what. `core` and `tile` are None if nobody does."""

    element: int
    core: int | None
    tile: int | None
    sources: list[str]
    sentence: str


def origin(plan: Plan, index: object) -> Origin:
    schedule, shape = plan.schedule, plan.case.output_shape
    wanted = f"y has the shape {words.shape(shape)}. Give an index inside it for each axis, or one flat index."
    typed = read_indices(index.strip().removeprefix(OUTPUT) if isinstance(index, str) else index, wanted)
    sizes = (schedule.sizes[OUTPUT],) if len(typed) == 1 else shape
    if len(typed) != len(sizes) or not all(-size <= at < size for at, size in zip(typed, sizes, strict=True)):
        raise BadInput(wanted)
    element = sum(at % size * stride for at, size, stride in zip(typed, sizes, row_major_strides(sizes), strict=True))
    name = OUTPUT + index_text(element, shape)
    last, first = (int(tiles[0]) for tiles in schedule.footprint.writers(np.array([element])))
    if last < 0:
        return Origin(element, None, None, [], f"No core writes {name}.")
    core, tile = schedule.core_and_number(last)
    stepped = step(plan, core, tile)
    found = np.flatnonzero(np.concatenate([store.at for store in stepped.stores]) == element)
    sources = [text for at in found[-1:] for key, text in stepped.rows(int(at), 1)[0].items() if key.endswith(" from")]
    sentence = f"Core {core}, tile {tile:,} writes {name}, from {words.listed(sources) if sources else 'no input'}."
    if first != last:
        sentence += " Core {}, tile {:,} writes it too.".format(*schedule.core_and_number(first))
    return Origin(element, core, tile, sources, sentence)


def ranges_of(schedule: Schedule, core: int, tile: int) -> dict[str, list[str]]:
    """What a tile reads and writes in global memory, in words, under "load" and "store"."""
    told: dict[str, list[str]] = {"load": [], "store": []}
    for access in (many.rows(0) for many in schedule.accesses(np.array([schedule.tile_at(core, tile)]))):
        low, high = (int(access.offset + end) for end in access.reach)
        shape, size = schedule.case.shape_of(access.tensor), schedule.sizes[access.tensor]
        ends = dict.fromkeys(access.tensor + index_text(end, shape) for end in (low, high - 1))
        where = (
            " to ".join(ends)
            if low >= 0 and high <= size
            else f"{access.tensor} at flat {words.span(low, high)}, out of bounds"
        )
        if access.kind == "scalar":
            told["load"].append(f"reads the single value {where}")
        elif access.happens:
            calls = f" in {access.calls:,} transfers" if access.calls > 1 else ""
            told[access.kind].append(
                f"{access.kind}s {where} ({words.count(int(access.calls * access.call_elements), 'element')}{calls})"
            )
        elif access.kind == "load" and not access.when:
            told["load"].append(f"keeps the {access.tensor} already in UB")
    return told


def selection_text(plan: Plan, core: int, tile: int) -> str:
    told, (loads, load_bytes, stores, store_bytes) = (
        ranges_of(plan.schedule, core, tile),
        plan.stats.cores[core].tolist(),
    )
    tiles = words.count(int(plan.schedule.tiles_per_core[core]), "tile")
    whole = (
        f"{tiles}, {words.count(loads, 'load')} ({words.size(load_bytes)}) and {words.count(stores, 'store')} "
        f"({words.size(store_bytes)})"
    )
    return (
        f"Core {core}, tile {tile:,} {words.listed(told['load'] + told['store'] or ['does nothing'])}. "
        f"The core has {whole}."
    )


def phase_text(plan: Plan, core: int, tile: int, phase: Phase) -> str:
    told, opening = ranges_of(plan.schedule, core, tile), f"Core {core}, tile {tile:,}"
    if phase != "compute":
        return f"{opening} {words.listed(told[phase] or [f'{phase}s nothing'])}."
    stores = [
        a.rows(0) for a in plan.schedule.accesses(np.array([plan.schedule.tile_at(core, tile)])) if a.kind == "store"
    ]
    if all(store.compute is None and store.operands[0].table is None for store in stores):
        return f"{opening} computes nothing: it stores straight from the buffer that it loaded."
    worked = sum(int(store.elements if store.computed is None else store.computed) for store in stores if store.happens)
    return f"{opening} has the vector unit work on {words.count(worked, 'element')}, from UB to UB."


def next_phase(plan: Plan, core: int, tile: int, phase: Phase, direction: int) -> tuple[int, Phase] | None:
    """The tile and phase one step on (1) or back (-1) on the same core, if there is one."""
    tile, turn = divmod(tile * len(PHASES) + PHASES.index(phase) + direction, len(PHASES))
    return (tile, PHASES[turn]) if 0 <= tile < plan.schedule.tiles_per_core[core] else None
