"""UpsampleNearest's kernels, with their faults as shipped."""

from functools import cache, lru_cache

import numpy as np

from tilescope.authoring import Array, Buffer, Ints, Launch, Marked, Nest, Program, Rejected, TileIO, round_up

from .geometry import Image, source_index
from .tiling import LIST_ENTRIES, PIXELS, PLANES, ROWS, WINDOWS

SEGMENT = 2048  # rows or columns whose source indices are worked out at once
_EXACT_SEGMENTS = 32  # of a core's columns; past this, window loads are counted on a sample
_INDEX_BUFFERS = [
    Buffer(name, 4 * SEGMENT) for name in ("output columns", "source columns", "output rows", "source rows")
]


def kernel(launch: Launch) -> Program:
    if launch.block_dim > LIST_ENTRIES:
        raise Rejected(f"blocks past the first {LIST_ENTRIES} would read outside the per-core lists.")
    plane = _Plane(launch)
    return {PIXELS: _pixels, ROWS: _rows, WINDOWS: _windows, PLANES: _planes}[launch.key](plane)


class _Plane:
    """The tiling data as every key reads it."""

    def __init__(self, launch: Launch) -> None:
        data = launch.tiling

        def entries(name: str, count: int) -> list[int]:
            return [*data[name], *[0] * count][:count]

        def ranges(axis: str) -> list[range]:
            return [*map(range, *(entries(f"tail{axis}{end}List", launch.block_dim) for end in ("Start", "End")))]

        self.source = Image.of(entries("inputShapes", 4), launch.key == PLANES)
        self.target = Image.of(entries("outputShapes", 4), launch.key == PLANES)
        self.itemsize: int = data["dataType"]
        self.rows, self.columns = ranges("Row"), ranges("Col")
        self._stops = np.array([columns.stop for columns in self.columns])
        self._starts = np.array([columns.start for columns in self.columns])
        self._scales, self._exact = (data["scaleH"], data["scaleW"]), data["exactMode"]
        self.samples = range(self.source.n if self.source.c else 0)

    def _nearest(self, index: Ints, scale: float, size: int) -> Array:
        # The bound is worked out in float32 too, so past 2^24 it can be off by one.
        return source_index(index, scale, self._exact, int(np.float32(size) - np.float32(1)))

    def row(self, out_row: Ints) -> Array:
        return self._nearest(out_row, self._scales[0], self.source.h)

    def column(self, out_column: Ints) -> Array:
        return self._nearest(out_column, self._scales[1], self.source.w)

    def segment_start(self, core: Array, out_column: Array) -> Array:
        return np.asarray(out_column - (out_column - self._starts[core]) % SEGMENT)

    def segment_length(self, core: Array, start: Array) -> Array:
        return np.asarray(np.minimum(SEGMENT, self._stops[core] - start))

    def gather_offsets(self, start: int, length: int, channels: int) -> Array:
        columns = self.column(np.arange(start, start + length))
        return np.asarray(((columns - columns[0])[:, None] * channels + np.arange(channels)).ravel())

    def pixel_in(self, n: Array, out_row: Array, column: Array) -> Array:
        return np.asarray(((n * self.source.h + self.row(out_row)) * self.source.w + column) * self.source.c)

    def pixel_out(self, n: Array, out_row: Array, out_column: Array) -> Array:
        return np.asarray(((n * self.target.h + out_row) * self.target.w + out_column) * self.source.c)


def _pixels(p: _Plane) -> Program:
    data = Buffer("data", 65536, depth=2)
    piece = data.n_bytes // p.itemsize

    def tile(io: TileIO, n: Array, oh: Array, ow: Array, channel: Array) -> None:
        length = np.minimum(piece, p.source.c - channel)
        pixel = io.load("x", p.pixel_in(n, oh, p.column(ow)) + channel, length, buffer="data")
        io.store("y", p.pixel_out(n, oh, ow) + channel, length, None, pixel, buffer="data")

    def loops(core: int) -> list[Nest]:
        return [(p.samples, p.rows[core], p.columns[core], range(0, p.source.c, piece))]

    if piece == 0:
        raise Rejected("a buffer would hold no element, so the loop over channels would never end.")
    return Program([*_INDEX_BUFFERS, data], loops, tile, segments=((1, SEGMENT), (2, SEGMENT)))


def _windows(p: _Plane) -> Program:
    data, channels = Buffer("data", 65536, depth=2, turns_per_load=True), p.source.c
    padded = round_up(max(channels, 1), 32 // p.itemsize)
    if (window := data.n_bytes // p.itemsize // padded) == 0:
        raise Rejected("a window would hold no pixel, so the loop over columns would never end.")

    @lru_cache(maxsize=4096)
    def window_starts(start: int, length: int) -> Array:
        """The output columns of a segment at which a new window is loaded."""
        sources = p.column(np.arange(start, start + length))
        if sources[-1] - sources[0] < window:
            return np.array([start])
        following = np.maximum(np.searchsorted(sources, sources + window), np.arange(1, length + 1)).tolist()
        found = [0]
        while following[found[-1]] < length:
            found.append(following[found[-1]])
        return np.asarray(np.add(found, start))

    @cache
    def marked(columns: range) -> Marked:
        """The first column that loads a window, and the last for each size of window."""
        segments = columns[::SEGMENT]
        chosen = np.linspace(0, len(segments) - 1, min(len(segments), _EXACT_SEGMENTS)).astype(np.int64).tolist()
        loading, sizes = [], []
        for start in (segments[nth] for nth in chosen):
            length = min(SEGMENT, columns.stop - start)
            loading.append(window_starts(start, length))
            sizes.append(np.minimum(window, p.column(start + length - 1) - p.column(loading[-1]) + 1))
        _, last, counts = np.unique(np.concatenate(sizes)[:0:-1], return_index=True, return_counts=True)
        marks = [columns.start, *np.concatenate(loading)[:0:-1][last].tolist()]
        stands_for = [round(count * len(segments) / len(chosen)) for count in (1, *counts.tolist())]
        return Marked(columns, marks, stands_for, estimated=len(chosen) < len(segments))

    def tile(io: TileIO, n: Array, oh: Array, ow: Array) -> None:
        start = p.segment_start(io.core, ow)
        length = p.segment_length(io.core, start)
        last = p.column(start + length - 1)
        loaded_at = start.copy()
        wide = np.flatnonzero(last - p.column(start) >= window)
        segments = start[wide] * (SEGMENT + 1) + length[wide]
        for segment in np.unique(segments).tolist():
            starts, tiles = window_starts(*divmod(segment, SEGMENT + 1)), wide[segments == segment]
            loaded_at[tiles] = starts[np.searchsorted(starts, ow[tiles], "right") - 1]
        first = p.column(loaded_at)
        at, pixels, when = p.pixel_in(n, oh, first), np.minimum(window, last - first + 1), ow == loaded_at
        if padded == channels:
            held = io.load("x", at, pixels * channels, buffer="data", when=when)
        else:
            held = io.load("x", at, channels, bursts=pixels, stride=channels, buffer="data", when=when)
        pixel = held.at((p.column(ow) - first) * channels)
        io.store("y", p.pixel_out(n, oh, ow), channels, None, pixel, buffer="data")

    def loops(core: int) -> list[Nest]:
        return [(p.samples, p.rows[core], marked(p.columns[core]))] if p.columns[core] else []

    return Program([*_INDEX_BUFFERS, data], loops, tile, segments=((1, SEGMENT), (2, SEGMENT)))


def _rows(p: _Plane) -> Program:
    channels = p.source.c
    buffers = [Buffer("x", 32768), Buffer("y", 32768), Buffer("offset table", 4 * (32768 // p.itemsize))]

    def tile(io: TileIO, start: Array, n: Array, oh: Array) -> None:
        length, first = p.segment_length(io.core, start), p.column(start)
        span = io.load("x", p.pixel_in(n, oh, first), (p.column(start + length - 1) - first + 1) * channels)
        row = span.gather(p.gather_offsets, start, length, channels)
        io.store("y", p.pixel_out(n, oh, start), length * channels, None, row)

    def loops(core: int) -> list[Nest]:
        segments = p.columns[core][::SEGMENT]  # each spans its own number of source pixels
        return [(Marked(segments, segments[:_EXACT_SEGMENTS]), p.samples, p.rows[core])]

    regular = max(map(len, p.columns)) <= SEGMENT * _EXACT_SEGMENTS
    return Program([*_INDEX_BUFFERS, *buffers], loops, tile, regular, segments=((0, 1), (2, SEGMENT)))


def _planes(p: _Plane) -> Program:
    tables = [Buffer(name, 4 * (16384 // p.itemsize)) for name in ("offset table", "unused table")]

    def tile(io: TileIO, oh: Array, start: Array, n: Array, c: Array) -> None:
        plane, length = n * p.source.c + c, p.segment_length(io.core, start)
        # The fault of this key: it loads as many elements as it will store, not the span that it gathers from.
        span = io.load("x", (plane * p.source.h + p.row(oh)) * p.source.w + p.column(start), length)
        row = span.gather(p.gather_offsets, start, length, 1)
        io.store("y", (plane * p.target.h + oh) * p.target.w + start, length, None, row)

    def loops(core: int) -> list[Nest]:
        return [(p.rows[core], p.columns[core][::SEGMENT], p.samples, range(p.source.c))]

    return Program([*_INDEX_BUFFERS, Buffer("x", 16384, 2), Buffer("y", 16384, 2), *tables], loops, tile)
