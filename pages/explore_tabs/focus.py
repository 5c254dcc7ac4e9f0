"""What Explore is looking at within a case: the selection, zoom, tab and so on. It lives in the link, under `view.`."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import streamlit as st

from pages.parts import address
from pages.parts.frame import plain, put
from tilescope import Finding, Plan, Rejected
from tilescope.base import parse
from tilescope.base.errors import BadInput
from tilescope.views.grid import Grid, Line, View, read_window
from tilescope.views.maps import Extents, TileMap

PREFIX = "view."
_OF_ONE_SHAPE = ("core", "tile", "axes", "slice", "zoom", "window", "finding", "from", "element")
_NAMES = (*_OF_ONE_SHAPE, "tab", "phase", "tiles", "values", "seed")
Window = tuple[range | None, range | None]
_WHOLE: Window = (None, None)
_T = TypeVar("_T")


def _texts() -> dict[str, str]:
    texts: dict[str, str] = st.session_state.setdefault("focus", {})
    return texts


def follow(plan: Plan | None) -> None:
    """Take the focus from a new link, or drop what made sense only for the last case."""
    shaped = plan and (plan.case.op, plan.case.inputs, plan.case.output_shape, plan.case.cores)
    if address.changed():
        linked = dict(address.read(PREFIX))
        st.session_state["focus"] = {name: value for name, value in linked.items() if name in _NAMES}
        address.warn_of_unknown(PREFIX, _NAMES)
    elif shaped and shaped != st.session_state.get("focus_of", shaped):
        change(**dict.fromkeys(_OF_ONE_SHAPE))
    if shaped:
        st.session_state["focus_of"] = shaped


def params() -> address.Params:
    return list(_texts().items())


def change(**values: object) -> None:
    for name, value in values.items():
        if value is None or value == "":
            _texts().pop(name, None)
        else:
            _texts()[name] = parse.as_text(value)
    address.hold()


def text(name: str, default: str = "") -> str:
    return _texts().get(name, default)


def get(name: str, reader: Callable[[str], _T], default: _T) -> _T:
    """A value that cannot be read gets a message, and the default for now."""
    if name not in _texts():
        return default
    try:
        return reader(_texts()[name])
    except Rejected as error:
        st.warning(plain(f"{name.title()}: {error}"))
        return default


def one_of(name: str, options: Sequence[str], default: str | None = None) -> str:
    def read(given: str) -> str:
        if match := [option for option in options if option.lower() == given.lower()]:
            return match[0]
        raise BadInput(f"{given[:60]!r} is not one of {', '.join(options)}.")

    return get(name, read, default or options[0])


def bound(name: str, value: object) -> dict[str, Any]:
    """Widget arguments that show `value` and keep a change under `name`."""
    key = f"focus:{name}"
    put(key, value)
    return {"key": key, "on_change": lambda: change(**{name: st.session_state[key]})}


def selection(plan: Plan) -> tuple[int, int] | None:
    if "core" not in _texts() and "tile" not in _texts():
        return None
    chosen = get("core", parse.integer, 0), get("tile", parse.integer, 0)
    try:
        plan.schedule.tile_at(*chosen)
    except Rejected as error:
        st.warning(plain(error))
        return None
    return chosen


def _window(name: str, rows: Line, columns: Line) -> Window:
    return get(name, lambda given: read_window(given, rows, columns), _WHOLE)


def zoom(name: str, rows: range, columns: range) -> None:
    change(**{name: [rows.start, rows.stop, columns.start, columns.stop]})


def tile_window(plan: Plan) -> Window:
    return _window("window", *TileMap.lines(plan.schedule, None, None))


def grid(plan: Plan) -> Grid:
    whole = Grid(plan.case)
    turned = Grid(plan.case, View(get("axes", whole.axes_named, whole.axes)))
    unsliced = Grid(plan.case, View(turned.axes, (), *_window("zoom", turned.rows, turned.columns)))
    return Grid(plan.case, get("slice", unsliced.sliced_at, unsliced.view))


def select(plan: Plan, core: int, tile: int, element: int | None = None, **more: object) -> None:
    """Select a tile, and move both maps so that it shows."""
    cores, tiles = tile_window(plan)
    if cores and tiles and not (core in cores and tile in tiles):
        change(window=None)
    shown = grid(plan)
    moved = shown.showing(Extents.start_of(plan.schedule, core, tile, shown.tensor) if element is None else element)
    if moved != shown.view:
        change(zoom=None, slice=[moved.index[axis] for axis in shown.sliced] or None)
    change(core=core, tile=tile, **{"from": None}, **more)


def select_finding(plan: Plan, finding: Finding, **more: object) -> None:
    change(finding=finding.name, **more)
    if finding.core is not None and finding.tile is not None:
        select(plan, finding.core, finding.tile, finding.start if finding.tensor == plan.case.output_name else None)
