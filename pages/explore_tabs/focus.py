"""What Explore is looking at within a case: the selection, zoom, tab and so on. It lives in the link, under `view.`."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import TypeVar

from pages.explore_tabs import runs
from pages.parts import binder
from tilescope import Finding, Plan, Rejected
from tilescope.base import parse, words
from tilescope.base.errors import BadInput
from tilescope.base.translation import tr
from tilescope.model.registry import is_built_in
from tilescope.model.tensors import Tensor
from tilescope.views import describe
from tilescope.views.grid import Grid, GridAxis, View, read_window
from tilescope.views.lines import SourceLine
from tilescope.views.maps import Extents, TileMap, unit_of
from tilescope.views.matmul import pictured

view = binder.Section("view.")
_OF_ONE_PLAN = ("window", "from", "event", "finding")
_OF_ONE_TENSOR = ("tensor", "axes", "slice", "zoom")
_OF_ONE_SHAPE = (*_OF_ONE_PLAN, *_OF_ONE_TENSOR, "core", "tile", "element", "output", "file", "line")
NAMES = (*_OF_ONE_SHAPE, "tab", "phase", "tiles", "values", "seed")
Window = tuple[range | None, range | None]
_WHOLE: Window = (None, None)
_T = TypeVar("_T")


class Focus:
    """The `view.` parameters, read against a plan. One that does not fit it is among the `problems`."""

    def __init__(self, plan: Plan, texts: Mapping[str, str]) -> None:
        self.plan, self._texts = plan, texts
        self.problems: list[str] = []
        self.finding = self._finding()
        self.grid = self._grid()
        self.window = self._window("window", *TileMap.lines(plan.schedule, None, None))
        self.selected = self._selection()
        self.line = self._read("line", partial(SourceLine, plan), None)

    @property
    def has_own_source(self) -> bool:
        """Whether the kernel is a user's own text, which then stands beside the maps."""
        schedule = self.plan.schedule
        return not (is_built_in(self.plan.case.operator) or schedule.model_sites) and any(
            site.file for site in schedule.sites
        )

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
            self.problems.append(f"{name.title()}: {tr(str(error))}")
            return default

    def _window(self, name: str, rows: GridAxis, columns: GridAxis) -> Window:
        return self._read(name, lambda given: read_window(given, rows, columns), _WHOLE)

    def grid_of(self, tensor: str) -> Grid:
        """Another tensor, seen in the same way if it has the same shape."""
        return self.grid.like(self.plan.case, self.plan.schedule.tensors[tensor])

    def _finding(self) -> Finding | None:
        """The one to mark: that asked for, or else the worst fault. None until the checks have run."""
        if (report := runs.known_report(self.plan)) is None:
            return None
        name = self._texts.get("finding")
        asked = [finding for finding in report.findings if finding.name == name]
        if name and not asked:
            self.problems.append(tr("This plan has no finding {name} to mark.", name=words.quoted(name)))
        return asked[0] if asked else describe.worst(report)

    def _tensor(self, name: str) -> Tensor:
        tensors = self.plan.schedule.tensors
        if named := [tensor for tensor in tensors.values() if tensor.name.lower() == name.strip().lower()]:
            return named[0]
        raise BadInput(f"{words.quoted(name)} is not {words.listed(tensors, 'or')}.")

    def _grid(self) -> Grid:
        case, schedule, finding = self.plan.case, self.plan.schedule, self.finding
        # A fault that belongs to no tile shows only on its own tensor.
        usual = (finding and finding.tile is None and finding.marked) or schedule.lead.tensor
        name = self._read("tensor", self._tensor, schedule.tensors[usual]).name
        grid = partial(Grid, case, tensor=pictured(schedule, name))
        whole = grid()
        turned = grid(View(self._read("axes", whole.axes_named, whole.axes)))
        unsliced = grid(View(turned.axes, (), *self._window("zoom", turned.rows, turned.columns)))
        return grid(self._read("slice", unsliced.sliced_at, unsliced.view))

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
    if kept.get("tensor", plan.schedule.lead.tensor) not in plan.schedule.tensors:  # a workspace can come and go
        kept = {name: text for name, text in kept.items() if name not in _OF_ONE_TENSOR}
    core, tile = texts.get("core", ""), texts.get("tile", "0")
    busy = [(number, count) for number, count in enumerate(plan.schedule.tiles_per_core.tolist()) if count]
    if busy and core.isdecimal() and tile.isdecimal():
        nearest, count = min(busy, key=lambda pair: abs(pair[0] - int(core)))
        kept |= {"core": str(nearest), "tile": str(min(int(tile), count - 1))}
    return kept


def follow(plan: Plan) -> Focus:
    """Drop what made sense only for the last plan, and read the rest."""
    case = plan.case
    if binder.moved("shapes", repr((case.op, case.inputs, case.output_shapes))):
        view.change(**dict.fromkeys(_OF_ONE_SHAPE))
    if binder.moved("plan", repr((case, plan.edit))):
        view.replace(carried_over(plan, dict(view.params)).items())
    return Focus(plan, dict(view.params))


def zoom(name: str, rows: range, columns: range) -> None:
    view.change(**{name: [rows.start, rows.stop, columns.start, columns.stop]})


def move_to(core: object, tile: object, **more: object) -> None:
    """A position belongs to one tile, so it does not come along."""
    view.change(core=core, tile=tile, **{"from": None, "event": None} | more)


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


def show_tensor(name: str) -> None:
    view.change(**dict.fromkeys(_OF_ONE_TENSOR) | {"tensor": name})


def select_line(plan: Plan, named: str) -> None:
    """A second time lets it go. The per-core map turns to a tensor that the line moves."""
    if named == view["line"]:
        view.change(line=None)
        return
    moved = SourceLine(plan, named).tensors
    if moved and Focus(plan, dict(view.params)).grid.tensor not in moved:
        show_tensor(moved[0])
    view.change(line=named)


def select_finding(plan: Plan, finding: Finding, **more: object) -> None:
    shown = Focus(plan, dict(view.params)).grid.tensor
    if len(finding.marks) and finding.marked and finding.marked != shown:
        show_tensor(shown := finding.marked)
    if finding.core is None or finding.tile is None:
        view.change(finding=finding.name, **more)
    else:
        element = finding.start if finding.tensor == shown else None
        select(plan, finding.core, finding.tile, element, finding=finding.name, **more)


def tile_boxes(focus: Focus, tile_label: str = "") -> None:
    """Boxes for the selected core and tile."""
    first, unit = focus.tile or (0, 0), unit_of(focus.plan.schedule).title()
    core, tile = view.get("core", str(first[0])), view.get("tile", str(first[1]))
    binder.text_box("view.core", unit, core, lambda typed: move_to(typed, view.get("tile", tile)), width=90)
    binder.text_box(
        "view.tile", tile_label or tr("Tile"), tile, lambda typed: move_to(view.get("core", core), typed), width=150
    )
