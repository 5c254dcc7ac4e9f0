"""What Explore is looking at within a case: the selection, zoom, tab and so on. It lives in the link, under `view.`."""

from collections.abc import Callable, Mapping
from typing import TypeVar

from pages.parts import binder
from tilescope import Finding, Plan, Rejected
from tilescope.base import parse
from tilescope.views.grid import Grid, Line, View, read_window
from tilescope.views.maps import Extents, TileMap

view = binder.Section("view.")
_OF_ONE_PLAN = ("window", "from")
_OF_ONE_SHAPE = (*_OF_ONE_PLAN, "core", "tile", "axes", "slice", "zoom", "finding", "element")
NAMES = (*_OF_ONE_SHAPE, "tab", "phase", "tiles", "values", "seed")
Window = tuple[range | None, range | None]
_WHOLE: Window = (None, None)
_T = TypeVar("_T")


class Focus:
    """The `view.` parameters, read against a plan. One that does not fit it is among the `problems`."""

    def __init__(self, plan: Plan, texts: Mapping[str, str]) -> None:
        self.plan, self._texts = plan, texts
        self.problems: list[str] = []
        self.grid = self._grid()
        self.window = self._window("window", *TileMap.lines(plan.schedule, None, None))
        self.selected = self._selection()

    @property
    def tile(self) -> tuple[int, int] | None:
        """The core and tile to go through: the first if none is asked for, and none if the plan lacks that one."""
        if "core" in self._texts or "tile" in self._texts:
            return self.selected
        return self.plan.schedule.core_and_number(0) if self.plan.stats.tiles else None

    def _read(self, name: str, reader: Callable[[str], _T], default: _T) -> _T:
        try:
            return reader(self._texts[name]) if name in self._texts else default
        except Rejected as error:
            self.problems.append(f"{name.title()}: {error}")
            return default

    def _window(self, name: str, rows: Line, columns: Line) -> Window:
        return self._read(name, lambda given: read_window(given, rows, columns), _WHOLE)

    def _grid(self) -> Grid:
        case = self.plan.case
        whole = Grid(case)
        turned = Grid(case, View(self._read("axes", whole.axes_named, whole.axes)))
        unsliced = Grid(case, View(turned.axes, (), *self._window("zoom", turned.rows, turned.columns)))
        return Grid(case, self._read("slice", unsliced.sliced_at, unsliced.view))

    def _selection(self) -> tuple[int, int] | None:
        if "core" not in self._texts and "tile" not in self._texts:
            return None
        try:
            chosen = parse.integer(self._texts.get("core", 0)), parse.integer(self._texts.get("tile", 0))
            self.plan.schedule.tile_at(*chosen)
        except Rejected as error:
            self.problems.append(str(error))
            return None
        return chosen


def carried_over(plan: Plan, texts: Mapping[str, str]) -> dict[str, str]:
    """The focus for another plan of the same shapes. A selection that it lacks moves to the nearest tile."""
    kept = {name: text for name, text in texts.items() if name not in (*_OF_ONE_PLAN, "core", "tile")}
    core, tile = texts.get("core", ""), texts.get("tile", "0")
    busy = [(number, count) for number, count in enumerate(plan.schedule.tiles_per_core.tolist()) if count]
    if busy and core.isdecimal() and tile.isdecimal():
        nearest, count = min(busy, key=lambda pair: abs(pair[0] - int(core)))
        kept |= {"core": str(nearest), "tile": str(min(int(tile), count - 1))}
    return kept


def follow(plan: Plan) -> Focus:
    """Drop what made sense only for the last plan, and read the rest."""
    case = plan.case
    if binder.moved("shapes", repr((case.op, case.inputs, case.output_shape))):
        view.change(**dict.fromkeys(_OF_ONE_SHAPE))
    if binder.moved("plan", repr((case, plan.edit))):
        view.replace(carried_over(plan, dict(view.params)).items())
    return Focus(plan, dict(view.params))


def zoom(name: str, rows: range, columns: range) -> None:
    view.change(**{name: [rows.start, rows.stop, columns.start, columns.stop]})


def move_to(core: object, tile: object, **more: object) -> None:
    """A position belongs to one tile, so it does not come along."""
    view.change(core=core, tile=tile, **{"from": None}, **more)


def select(plan: Plan, core: int, tile: int, element: int | None = None, **more: object) -> None:
    """Select a tile, and move both maps so that it shows."""
    now = Focus(plan, dict(view.params))
    cores, tiles = now.window
    if cores and tiles and not (core in cores and tile in tiles):
        more["window"] = None
    first = Extents.start_of(plan.schedule, core, tile, now.grid.tensor)
    moved = now.grid.showing(first if element is None else element)
    if moved != now.grid.view:
        more |= {"zoom": None, "slice": [moved.index[axis] for axis in now.grid.sliced] or None}
    move_to(core, tile, **more)


def select_finding(plan: Plan, finding: Finding, **more: object) -> None:
    if finding.core is None or finding.tile is None:
        view.change(finding=finding.name, **more)
    else:
        element = finding.start if finding.tensor == plan.case.output_name else None
        select(plan, finding.core, finding.tile, element, finding=finding.name, **more)


def tile_boxes(focus: Focus, tile_label: str = "Tile") -> None:
    """Boxes for the selected core and tile."""
    first = focus.tile or (0, 0)
    core, tile = view.get("core", str(first[0])), view.get("tile", str(first[1]))
    binder.text_box("view.core", "Core", core, lambda typed: move_to(typed, view.get("tile", tile)), width=90)
    binder.text_box("view.tile", tile_label, tile, lambda typed: move_to(view.get("core", core), typed), width=150)
