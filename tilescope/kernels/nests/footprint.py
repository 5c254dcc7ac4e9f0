"""Where the transfers of one tensor lie, and the way back from an element to its tile.

A box of 998 tiles that each store 64 elements, 128 apart, is one strided block with extents (998, 64) and steps
(128, 1). An element's position along the first of these is its tile's within the box.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tilescope.base.arithmetic import Array
from tilescope.kernels.nests.census import Census
from tilescope.kernels.nests.order import Places, TileOrder
from tilescope.schedule.protocol import Owners
from tilescope.schedule.strided import Blocks, last_and_first


class Boxes(NamedTuple):
    nest: Array  # [boxes]
    offset: Array  # [boxes]
    first: Array  # [loops, boxes]
    extent: Array  # [loops + those of the transfer, boxes]
    step: Array  # the same

    def take(self, chosen: Array) -> Boxes:
        return Boxes(*(values[..., chosen] for values in self))


class Footprint:
    def __init__(self, census: Census, order: TileOrder, accesses: Sequence[int]) -> None:
        self._order = order
        inner = max((len(census.accesses[index].sizes) for index in accesses), default=1)
        parts = [_merged(_boxes_of(census, index, inner)) for index in accesses]
        nothing = np.zeros((order.n_loops + inner, 0), np.int64)
        parts.append(Boxes(nothing[0], nothing[0], nothing[inner:], nothing, nothing))
        self._boxes = boxes = Boxes(*(np.concatenate(values, axis=-1) for values in zip(*parts, strict=True)))
        self.blocks = Blocks(order.core[boxes.nest], boxes.offset, boxes.extent, boxes.step)

    def owners(self, elements: Array) -> Owners:
        return Owners(*last_and_first(len(elements), self._pairs(elements)))

    def _pairs(self, elements: Array) -> Iterator[tuple[Array, Array]]:
        for asked, box, positions in self.blocks.holding(elements):
            places = self._boxes.first[:, box] + positions[: self._order.n_loops]
            yield asked, self._order.tiles(Places(self._boxes.nest[box], list(places)))


def _boxes_of(census: Census, index: int, inner: int) -> Boxes:
    access, n_boxes = census.accesses[index], len(census.nest)
    sizes, strides = ((1,) * inner + access.sizes)[-inner:], ((0,) * inner + access.strides)[-inner:]
    count = np.vstack([census.count, *(np.broadcast_to(size, n_boxes) for size in sizes)])
    step = np.vstack([census.steps[index], *(np.full(n_boxes, stride) for stride in strides)])
    boxes = Boxes(census.nest, np.broadcast_to(access.offset, n_boxes), census.first, count, step)
    return boxes.take(np.flatnonzero(np.broadcast_to(access.happens, n_boxes)))


def _merged(boxes: Boxes) -> Boxes:
    """Join neighbouring boxes that continue one another, innermost loop first."""
    for loop in reversed(range(len(boxes.first))):
        if len(boxes.nest) < 2:
            break
        others = np.delete(boxes.first, loop, axis=0)
        if loop < len(boxes.first) - 1:
            boxes = boxes.take(np.lexsort([boxes.first[loop], *others, boxes.nest]))
        form = np.vstack([boxes.nest, *(np.delete(v, loop, axis=0) for v in (boxes.first, boxes.extent, boxes.step))])
        count, step = boxes.extent[loop], boxes.step[loop]
        gap = boxes.offset[1:] - (boxes.offset + (count - 1) * step)[:-1]
        joins = (form[:, 1:] == form[:, :-1]).all(axis=0) & (np.diff(boxes.first[loop]) == count[:-1])
        joins &= ((count[:-1] == 1) | (step[:-1] == gap)) & ((count[1:] == 1) | (step[1:] == gap))
        joins[1:] &= ~(joins[:-1] & (gap[1:] != gap[:-1]))
        heads = np.flatnonzero(np.r_[True, ~joins])
        new_step = np.where(np.r_[joins, False], np.r_[gap, 0], step)[heads]
        boxes = boxes.take(heads)
        boxes.extent[loop], boxes.step[loop] = np.add.reduceat(count, heads), new_step
    return boxes
