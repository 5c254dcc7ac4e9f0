"""PReLU's kernels, one for each mode."""

from collections.abc import Callable
from functools import partial

import numpy as np

from tilescope.authoring import (
    BLOCK_BYTES,
    Array,
    Buffer,
    Launch,
    Nest,
    Program,
    Rejected,
    TileIO,
    ceil_div,
    deal,
    rectangles,
    round_up,
)

from .tiling import Mode

LAID_OUT = "weight per element"


def kernel(launch: Launch) -> Program:
    return _KERNELS[Mode(launch.key)](launch)


def prelu(x: Array, weight: Array) -> Array:
    """max(x, 0) + min(x, 0) * w. One term is always 0, so float32 work and one narrowing give float16's own bits."""
    wide = x.astype(np.float32, copy=False)
    y = np.minimum(wide, 0)
    y *= weight.astype(np.float32, copy=False)
    y += np.maximum(wide, 0)
    if x.dtype != np.float16:
        y += 0  # the device's max(-0, 0) is +0, which NumPy does not promise
        return y
    narrow: Array = y.astype(np.float16)
    bits = narrow.view(np.uint16)
    bits[bits == 0x8000] = 0  # a product that underflows to -0 is then added to +0
    return narrow


def _buffers(launch: Launch, elements: int, weights: int | None = None) -> list[Buffer]:
    widens = launch.dtype == "bfloat16"
    size, working = launch.itemsize, 4 if widens else launch.itemsize
    parts = [("x", elements * size, 2), ("y", elements * size, 2)]
    parts += [(name, elements * working, 1) for name in ("positive part", "negative part")]
    if widens:
        parts.append(("x widened", elements * working, 1))
    if weights is not None:
        parts.append((LAID_OUT, elements * working, 1))
        if widens or launch.key != Mode.RESIDENT_WEIGHT:
            parts.append(("weight", weights * size, 1))
        if widens:
            parts.append(("weight widened", weights * 4, 1))
    return [Buffer(name, round_up(n_bytes, BLOCK_BYTES), depth) for name, n_bytes, depth in parts]


def _shares(launch: Launch, unit: str) -> Callable[[int], range]:
    used, base, extra = (launch.tiling[name] for name in ("usedCoreNum", f"base{unit}", f"extra{unit}"))
    return lambda core: deal(core, base, extra) if core < max(used, extra) else range(0)


def _positive(launch: Launch, *names: str) -> list[int]:
    """Fields that the kernel divides by or steps by."""
    for name in names:
        if launch.tiling[name] < 1:
            raise Rejected(f"it divides or steps by {name}, so below 1 it would divide by zero or never end.")
    return [launch.tiling[name] for name in names]


def _pass(io: TileIO, at: Array, n: Array | int, channel: Array | int, computed: int | None = None) -> None:
    weight = io.scalar("weight", channel)
    io.store("y", at, n, prelu, io.load("x", at, n), weight, computed=computed)


def _scalar(launch: Launch) -> Program:
    (length,) = _positive(launch, "tileLength")
    used, full, share, rest = (launch.tiling[n] for n in ("usedCoreNum", "formerNum", "formerLength", "tailLength"))
    owned = np.array([share if core < full else rest * (core < used) for core in range(launch.block_dim)])

    def tile(io: TileIO, start: Array) -> None:
        _pass(io, io.core * share + start, np.minimum(length, owned[io.core] - start), 0)

    return Program(_buffers(launch, length), lambda core: [range(0, owned[core], length)], tile)


def _full_rows(launch: Launch) -> Program:
    (channels,), share = _positive(launch, "channelSize"), _shares(launch, "Rows")
    row, padded = launch.tiling["innerSize"], launch.tiling["innerSizeAligned"]

    def tile(io: TileIO, sample: Array, channel: Array) -> None:
        _pass(io, (sample * channels + channel) * row, row, channel, computed=padded)

    return Program(_buffers(launch, launch.tiling["tileLength"]), lambda core: rectangles(share(core), channels), tile)


def _row_pieces(launch: Launch, loops: Callable[[int], list[tuple[range, range]]]) -> Program:
    length, channels = _positive(launch, "tileLength", "channelSize")
    row = launch.tiling["innerSize"]

    def tile(io: TileIO, sample: Array, channel: Array, piece: Array) -> None:
        start = piece * length
        _pass(io, (sample * channels + channel) * row + start, np.minimum(length, row - start), channel)

    def by_channel(core: int) -> list[Nest]:
        return [(*outer, pieces) for rows, pieces in loops(core) for outer in rectangles(rows, channels)]

    return Program(_buffers(launch, length), by_channel, tile)


def _split_rows(launch: Launch) -> Program:
    share, pieces = _shares(launch, "Rows"), ceil_div(launch.tiling["innerSize"], *_positive(launch, "tileLength"))
    return _row_pieces(launch, lambda core: [(share(core), range(pieces))])


def _shared_rows(launch: Launch) -> Program:
    share, (pieces,) = _shares(launch, "Tasks"), _positive(launch, "tilesPerRow")
    return _row_pieces(launch, lambda core: rectangles(share(core), pieces))


def _weight_pattern(row: int, channels: int, samples: int) -> Array:
    return np.tile(np.repeat(np.arange(channels), row), samples)


def _whole_samples(launch: Launch) -> Program:
    length, slot, channels, row = _positive(launch, "tileLength", "innerSizeAligned", "channelSize", "innerSize")
    if (group := length // slot) == 0:
        raise Rejected("a tile would hold no sample, so the loop over samples would never end.")
    sample, shares = channels * row, [*map(_shares(launch, "Rows"), range(launch.block_dim))]
    stops = np.array([share.stop for share in shares])
    buffers = _buffers(launch, length, round_up(channels, launch.block_elements))
    arrives_in = "weight" if any(buffer.name == "weight" for buffer in buffers) else LAID_OUT

    def tile(io: TileIO, first: Array) -> None:
        samples = np.clip(stops[io.core] - first, 0, group)
        weight = io.load("weight", 0, channels, buffer=arrives_in, when=io.number == 0).via(LAID_OUT)
        weight = weight.gather(partial(_weight_pattern, row, channels), samples)
        if sample == slot:
            at, n = first * sample, samples * sample
            io.store("y", at, n, prelu, io.load("x", at, n), weight)
        else:
            x = io.load("x", first * sample, sample, calls=samples, stride=sample, pitch=slot)
            io.store("y", first * sample, sample, prelu, x, weight, calls=samples, stride=sample, pitch=slot)

    # A core with no samples still loads the weights, in a tile that does nothing else.
    return Program(buffers, lambda core: [shares[core][::group] or range(stops[core], stops[core] + 1)], tile)


def _split_channels(launch: Launch) -> Program:
    per_tile, elements, channels, row = _positive(launch, "tileLength", "innerSizeAligned", "channelSize", "innerSize")
    if row == 1:
        per_tile, elements = elements, per_tile
    samples, share = launch.tiling["totalLength"] // (channels * row), _shares(launch, "Tasks")
    if samples < 1 and any(map(share, range(launch.block_dim))):
        raise Rejected("totalLength would hold no whole sample, so it would divide by zero.")

    def tile(io: TileIO, piece: Array, sample: Array) -> None:
        first = piece * per_tile
        taken = np.minimum(per_tile, channels - first)
        at, n = (sample * channels + first) * row, taken * row
        # With L = 1 the kernel pads up to a whole tile, through an 8-bit field.
        pad = (per_tile - taken) % 256 if row == 1 else 0
        weight = io.load("weight", first, taken, when=(io.number == 0) | (sample == 0), pad=pad).via(LAID_OUT)
        if row > 1:
            weight = weight.gather(partial(_weight_pattern, row), taken, 1)
        io.store("y", at, n, prelu, io.load("x", at, n, pad=pad), weight, computed=per_tile if row == 1 else None)

    return Program(_buffers(launch, elements, per_tile), lambda core: rectangles(share(core), samples), tile)


_KERNELS = {
    Mode.SCALAR: _scalar,
    Mode.FULL_L: _full_rows,
    Mode.SPLIT_L: _split_rows,
    Mode.PARALLEL_L: _shared_rows,
    Mode.WEIGHT_REUSE: _whole_samples,
    Mode.SPLIT_C: _split_channels,
    Mode.RESIDENT_WEIGHT: _whole_samples,
}
