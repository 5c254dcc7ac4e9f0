"""Lays a tensor of any size and rank onto a small grid of cells."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from tilescope.base import parse, words
from tilescope.base.arithmetic import Array, Shape, ceil_div, row_major_strides, unravel
from tilescope.base.errors import BadInput
from tilescope.base.translation import tr
from tilescope.model.case import Case
from tilescope.model.tensors import Tensor

MOST_CELLS = (112, 128)  # about 14,000: past that the browser takes longer than the engine
_ONE_ROW = 32  # a longer flat tensor is wrapped
_MOST_NAMED = 4  # more axes than this in one direction share a flat index, as no tick has room for theirs
Axes = tuple[tuple[int, ...], tuple[int, ...]]


@dataclass(frozen=True)
class View:
    """Which part of a tensor is shown.

    `axes` are the neighbouring axes that run down and those that run across; with none down, the flat tensor is
    wrapped into rows. `index` fixes the other axes. `rows` and `columns` zoom.
    """

    axes: Axes | None = None
    index: Shape = ()
    rows: range | None = None
    columns: range | None = None


class GridAxis:
    """One direction of a grid: a window of positions, cut into cells."""

    def __init__(self, size: int, window: range | None, most_cells: int) -> None:
        whole = range(size)
        self.window = (whole[max(0, window.start) : max(0, window.stop)] if window else whole) or whole
        self.step = max(1, ceil_div(len(self.window), most_cells))
        self.starts = np.arange(self.window.start, self.window.stop, self.step, dtype=np.int64)

    def __len__(self) -> int:
        return len(self.starts)

    def cell_of(self, positions: Array) -> tuple[Array, Array]:
        """Each position's cell, and whether it is in the window at all."""
        return (positions - self.window.start) // self.step, (positions >= self.window.start) & (
            positions < self.window.stop
        )

    def nearest(self, coordinate: float) -> int:
        return min(max(math.floor(coordinate + 0.5), 0), len(self) - 1)

    def between(self, corners: Sequence[float]) -> range:
        """The positions of the cells that a dragged box touches."""
        first, last = (int(self.starts[self.nearest(corner)]) for corner in (min(corners), max(corners)))
        return range(first, min(last + self.step, self.window.stop))


def read_indices(text: object, wanted: str) -> Shape:
    """Indices are written as a shape is, but a mistake in them needs other advice."""
    try:
        return parse.shape(text)
    except BadInput:
        raise BadInput(tr("{text} cannot be read. {wanted}", text=words.quoted(text), wanted=wanted)) from None


def read_window(text: str, rows: GridAxis, columns: GridAxis) -> tuple[range, range]:
    """The part of a whole map's rows and columns that a link zooms to."""
    wanted = tr("Give the first row, the row after the last, and the same for columns.")
    if len(ends := read_indices(text, wanted)) != 4 or not (0 <= ends[0] < ends[1] and 0 <= ends[2] < ends[3]):
        raise BadInput(wanted)
    down, across = rows.window[ends[0] : ends[1]], columns.window[ends[2] : ends[3]]
    if not down or not across:
        has = words.listed([words.count(len(rows.window), "row"), words.count(len(columns.window), "column")])
        raise BadInput(tr("{window} is outside this map, which has {size}.", window=words.quoted(text), size=has))
    return down, across


def axis_choices(shape: Shape) -> list[Axes]:
    """Ways to show a tensor: whole, the squarest first; then any two axes; then flat."""
    long = [axis for axis, size in enumerate(shape) if size > 1]
    cuts = sorted(long[1:], key=lambda cut: abs(math.log(math.prod(shape[:cut]) / math.prod(shape[cut:]))))
    whole = [(tuple(range(long[0], cut)), tuple(range(cut, long[-1] + 1))) for cut in cuts]
    if len(long) == 1 and len(shape) > 1 and shape[long[0]] <= _ONE_ROW:  # a short row or column stays one
        whole = [((min(long[0], len(shape) - 2),), (len(shape) - 1,))]
    pairs = [((down,), (across,)) for down, across in combinations(long, 2)]
    return list(dict.fromkeys([*whole, *pairs, ((), tuple(range(len(shape))))]))


class Grid:
    def __init__(
        self,
        case: Case,
        view: View | None = None,
        tensor: str | Tensor | None = None,
        cells: Shape = MOST_CELLS,
        upright: bool = False,
    ) -> None:
        """By default of the first output. The workspace, which is no part of a case, is given as a Tensor.

        An `upright` matrix keeps its rows and columns, even if it has only one of either.
        """
        view = view or View()
        tensor = tensor if isinstance(tensor, Tensor) else case.tensors[tensor or case.output_name]
        self.tensor, self.shape = tensor.name, tensor.shape
        self.size, shape = math.prod(self.shape), self.shape
        named = len(shape) == len(case.output_shape) and tensor.role != "workspace"
        self.names = [tr("axis {axis}", axis=axis) for axis in range(len(shape))]
        if named and case.operator.axes:
            self.names = list(case.axis_names)
        self.choices = [((0,), (1,))] if upright and self.size else axis_choices(shape if self.size else ())
        if (
            self.size
            and named
            and not upright
            and (picture := case.operator.picture_axes and case.operator.picture_axes(case))
        ):
            chosen = ((picture[0],), (picture[1],))
            self.choices = list(dict.fromkeys([chosen, *self.choices])) if shape[picture[0]] > 1 else self.choices
        down, across = axes = view.axes if view.axes and view.axes in self.choices else self.choices[0]
        self.sliced = [axis for axis, size in enumerate(shape) if size > 1 and axis not in down + across and self.size]
        index = (*view.index, *[0] * len(shape))[: len(shape)]
        index = tuple(
            min(max(index[axis], 0), shape[axis] - 1) if axis in self.sliced else 0 for axis in range(len(shape))
        )
        self.view, self.axes = replace(view, axes=axes, index=index), axes

        strides = row_major_strides(shape)
        if down:
            self._sizes = [math.prod(shape[axis] for axis in group) for group in axes]
            self._strides = [strides[group[-1]] for group in axes]
        else:
            width = self.size if self.size <= _ONE_ROW else 2 ** math.ceil(math.log2(self.size) / 2 + 0.5)
            self._sizes, self._strides = [ceil_div(self.size, max(1, width)) or 1, max(1, width)], [max(1, width), 1]
        self._origin = sum(position * stride for position, stride in zip(index, strides, strict=True))
        self.rows = GridAxis(self._sizes[0], view.rows, cells[0])
        self.columns = GridAxis(self._sizes[1], view.columns, cells[1])
        self.elements = self.at(self.rows.starts[:, None], self.columns.starts)

    def like(self, case: Case, tensor: Tensor) -> Grid:
        """Another tensor's grid, with this view if the shapes are the same."""
        return Grid(case, self.view if tensor.shape == self.shape else None, tensor)

    def at(self, rows: Array, columns: Array | int) -> Array:
        """The flat elements at some positions, with -1 past the end of a wrapped tensor."""
        flat = self._origin + rows * self._strides[0] + columns * self._strides[1]
        return np.where(flat < self.size, flat, -1)

    def cells_of(self, elements: Array) -> tuple[Array, Array, Array]:
        """The row and column of each flat element that is in view, and which those are."""
        row, column = (elements // stride % size for size, stride in zip(self._sizes, self._strides, strict=True))
        (cell_row, in_rows), (cell_column, in_columns) = self.rows.cell_of(row), self.columns.cell_of(column)
        seen = in_rows & in_columns & (self.at(row, column) == elements) & (elements >= 0)
        return cell_row[seen], cell_column[seen], seen

    def touched_by(self, ranges: Array) -> Array:
        """The cells that flat ranges touch. A range smaller than a cell still marks it."""
        touched = in_ranges(self.elements, self.elements + 1, ranges) & (self.elements >= 0)
        for ends in (ranges[:, 0], ranges[:, 1] - 1):
            touched[self.cells_of(ends)[:2]] = True
        return touched

    def showing(self, element: int) -> View:
        """This view, moved to another slice and zoomed out if that is needed to show an element."""
        if not 0 <= element < self.size or self.cells_of(np.array([element]))[2].all():
            return self.view
        return View(self.axes, tuple(unravel(element, self.shape)))

    @staticmethod
    def axes_name(axes: Axes) -> str:
        return "by".join(",".join(map(str, group)) for group in axes) if axes[0] else "flat"

    def axes_named(self, name: str) -> Axes:
        for axes in self.choices:
            if self.axes_name(axes) == name:
                return axes
        raise BadInput(tr("{axes} is no way to show {shape}.", axes=words.quoted(name), shape=words.shape(self.shape)))

    def sliced_at(self, text: str) -> View:
        """This view at the typed indices of the sliced axes."""
        if not self.sliced:
            raise BadInput(tr("These axes show the whole tensor, so there is no slice to choose."))
        wanted = tr(
            "Give {numbers}, for {axes}.", numbers=words.count(len(self.sliced), "whole number"), axes=self.slice_names
        )
        typed, index = read_indices(text, wanted), list(self.view.index)
        if len(typed) != len(self.sliced):
            raise BadInput(wanted)
        for axis, position in zip(self.sliced, typed, strict=True):
            if not 0 <= position < self.shape[axis]:
                raise BadInput(tr("{axis} runs from 0 to {last:,}.", axis=self.names[axis], last=self.shape[axis] - 1))
            index[axis] = position
        return replace(self.view, index=tuple(index))

    @property
    def slice_names(self) -> str:
        names = [self.names[axis] for axis in self.sliced]
        return ", ".join(names) if len(names) <= _MOST_NAMED else tr("the other {number} axes", number=len(names))

    def axis_titles(self, axes: Axes | None = None) -> tuple[str, str]:
        down, across = map(self._title, axes or self.axes)
        if down:
            return down, across
        return (
            ("", tr("flat index"))
            if self.size <= _ONE_ROW
            else (tr("flat index of the row"), tr("position in the row"))
        )

    def _title(self, group: tuple[int, ...]) -> str:
        if len(group) > _MOST_NAMED:
            return tr("flat axes {first}-{last}", first=group[0], last=group[-1])
        names = ", ".join(self.names[axis] for axis in group)
        return (
            names if len(names) <= 20 or len(group) == 1 else tr("axes {first}-{last}", first=group[0], last=group[-1])
        )

    def labels(self, direction: int) -> list[str]:
        """The tensor's own indices at each row (0) or column (1)."""
        starts, group = (self.rows, self.columns)[direction].starts, self.axes[direction]
        if not self.axes[0]:
            return [words.index(start * self._strides[direction]) for start in starts.tolist()]
        if len(group) > _MOST_NAMED:
            return [*map(words.index, starts.tolist())]
        indices = np.column_stack(unravel(starts, [self.shape[axis] for axis in group]))
        return [words.shape(row) if len(row) > 1 else words.index(row[0]) for row in indices.tolist()]

    @property
    def note(self) -> str:
        """What the picture leaves out."""
        parts = [f"{self.names[axis]} = {self.view.index[axis]}" for axis in self.sliced]
        if len(", ".join(parts)) > 24:
            parts = [tr("one slice")]
        if self.rows.step * self.columns.step > 1:
            parts.append(
                tr("a cell is {rows:,} × {columns:,} elements", rows=self.rows.step, columns=self.columns.step)
            )
        return tr(words.clauses(*parts))


def in_ranges(starts: Array, stops: Array, ranges: Array) -> Array:
    """Which of the ranges from `starts` to `stops` meet one of `ranges`."""
    ordered = ranges[np.argsort(ranges[:, 0], kind="stable")]
    reach = np.r_[np.iinfo(np.int64).min, np.maximum.accumulate(ordered[:, 1])]
    return np.asarray(reach[np.searchsorted(ordered[:, 0], stops)] > starts)
