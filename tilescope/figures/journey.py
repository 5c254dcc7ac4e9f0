"""A first picture of a kernel: GM above, one core's UB below, and a tile on its way through load, compute and store."""

import itertools
import math
from html import escape
from typing import Any

import plotly.graph_objects as go

from tilescope.base import words
from tilescope.base.translation import phrase, tr
from tilescope.figures.style import CATEGORIES, NEUTRAL, heading, make_figure
from tilescope.host.planning import Plan
from tilescope.schedule.events import Transfer

PHASES = (phrase("load"), phrase("compute"), phrase("store"))
_MOST_TILES = 16
# From the bottom of the picture, which is 100 high and 100 wide.
_UB, _BUFFERS, _GM, _TENSORS = (1, 42), (16, 37), (58, 99), (63, 78)
_LINE, _CLEAR = "#888", "rgba(0,0,0,0)"


def journey_steps(plan: Plan) -> int:
    return len(PHASES) * max(1, min(_MOST_TILES, int(plan.schedule.tiles_per_core[0])))


def journey(plan: Plan, step: int, height: int = 290) -> go.Figure:
    """Core 0 at one step. Each tile has a step for each phase."""
    drawing = _Drawing(plan, *divmod(step, len(PHASES)))
    hidden = {"visible": False, "range": [0, 100], "fixedrange": True}
    return make_figure(
        [],
        height,
        title=heading(drawing.title()),
        xaxis=hidden,
        yaxis=hidden,
        shapes=drawing.shapes,
        annotations=drawing.texts,
        margin={"l": 2, "r": 2, "t": 30, "b": 2},
    )


class _Drawing:
    def __init__(self, plan: Plan, tile: int, phase: int) -> None:
        self.plan, self.tile, self.phase = plan, tile, PHASES[phase]
        self.copies = [*itertools.takewhile(lambda copy: copy.tile < _MOST_TILES, plan.schedule.transfers(0))]
        self.shapes: list[dict[str, Any]] = []
        self.texts: list[dict[str, Any]] = []
        self._memory(_GM, tr("GM: the tensors"), _GM[1] - 6)
        self._memory(_UB, tr("UB of core 0: {size:,} B", size=plan.case.ub_bytes), _UB[0] + 6)
        tensors = [*dict.fromkeys(copy.tensor for copy in self.copies)]
        for place, tensor in enumerate(tensors):
            left, right = (2 + 96 * edge / len(tensors) for edge in (place, place + 1))
            self._tensor(tensor, left + 1, right - 1, CATEGORIES[place % len(CATEGORIES)])

    def title(self) -> str:
        if self.phase == "compute":
            return tr("Tile {tile}: compute, inside UB", tile=self.tile)
        numbers = [number for number, copy in enumerate(self.copies, 1) if self._is_moving(copy)]
        if not numbers:
            return tr("Tile {tile}: nothing to {phase}", tile=self.tile, phase=tr(self.phase))
        named = {"tile": self.tile, "phase": tr(self.phase), "numbers": words.listed(numbers)}
        if len(numbers) == 1:
            return tr("Tile {tile}: {phase} (transfer {numbers})", **named)
        return tr("Tile {tile}: {phase} (transfers {numbers})", **named)

    def _is_moving(self, copy: Transfer) -> bool:
        return (copy.tile, copy.kind) == (self.tile, self.phase)

    def _memory(self, heights: tuple[int, int], name: str, label_at: int) -> None:
        self._box((0.3, 99.7), heights, "rgba(128,128,128,0.07)")
        self._text(2, label_at, f"<b>{name}</b>", xanchor="left")

    def _tensor(self, tensor: str, left: float, right: float, colour: str) -> None:
        copies, middle = [copy for copy in self.copies if copy.tensor == tensor], (left + right) / 2
        scale = (right - left) / max(1, self.plan.schedule.tensors[tensor].size)
        buffer = (middle - (right - left) / 3, middle + (right - left) / 3)
        self._text(middle, _TENSORS[1] + 5, escape(tensor))
        self._box((left, right), _TENSORS, NEUTRAL)
        for copy in copies:
            start = left + scale * copy.offset
            ends = (min(start, right), min(start + scale * math.prod(copy.sizes), right))
            self._piece(copy, ends, colour)
            if self._is_moving(copy):
                points = [(sum(ends) / 2, _TENSORS[0]), (middle, _BUFFERS[1])]
                self._arrow(*(points if copy.kind == "load" else points[::-1]))
        now = next((copy for copy in copies if copy.tile == self.tile), None)
        is_full = now is not None and (now.kind == "load" or self.phase != "load")
        self._box(buffer, _BUFFERS, colour if is_full else NEUTRAL)
        self._text(middle, sum(_BUFFERS) / 2 + 4, escape(tensor), is_full)
        self._text(middle, sum(_BUFFERS) / 2 - 4, tr("tile {tile}", tile=self.tile) if is_full else tr("free"), is_full)
        if self.phase == "compute" and now and now.kind == "store":
            inputs_end = buffer[0] - (right - left) / 3
            self._box((4, inputs_end), (_BUFFERS[0] - 2, _BUFFERS[1] + 2), _CLEAR)
            self._arrow((inputs_end, sum(_BUFFERS) / 2), (buffer[0], sum(_BUFFERS) / 2))

    def _piece(self, copy: Transfer, ends: tuple[float, float], colour: str) -> None:
        """An output's piece stays empty until it is stored."""
        has_data = copy.kind == "load" or copy.tile < self.tile or self._is_moving(copy)
        is_current = has_data and copy.tile == self.tile
        self._box(ends, _TENSORS, colour if has_data else _CLEAR, 1 if is_current or not has_data else 0.45)
        self._text(sum(ends) / 2, sum(_TENSORS) / 2, str(copy.tile), is_current)

    def _box(self, across: tuple[float, float], up: tuple[int, int], colour: str, opacity: float = 1) -> None:
        place = {"x0": across[0], "x1": across[1], "y0": up[0], "y1": up[1]}
        look = {"fillcolor": colour, "opacity": opacity, "line": {"color": _LINE, "width": 1}}
        self.shapes.append({"type": "rect", **place, **look})

    def _text(self, x: float, y: float, text: str, on_colour: bool = False, **look: Any) -> None:
        font = {"font": {"color": "white"}} if on_colour else {}
        self.texts.append({"x": x, "y": y, "text": text, "showarrow": False, **font, **look})

    def _arrow(self, tail: tuple[float, float], head: tuple[float, float]) -> None:
        place = {"ax": tail[0], "ay": tail[1], "axref": "x", "ayref": "y", "x": head[0], "y": head[1]}
        self.texts.append({"text": "", "arrowhead": 2, "arrowwidth": 2.5, "arrowcolor": _LINE, **place})
