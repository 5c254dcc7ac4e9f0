"""The elementwise tiler and its kernel: the tensor is flat, each core takes one share, and walks it in tiles."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from tilescope.base import words
from tilescope.base.arithmetic import BLOCK_BYTES, REGISTER_BYTES, Array, Shape, ceil_div, round_down, round_up
from tilescope.base.errors import Rejected
from tilescope.base.translation import phrase
from tilescope.kernels.launch import Launch
from tilescope.kernels.nests.access import TileIO
from tilescope.kernels.nests.program import Buffer, Program
from tilescope.model.case import Case
from tilescope.model.declaration import Field, Why
from tilescope.tilers import Graph

WORKSPACE_BYTES = 16 * 2**20  # reserved by most of these operators, and never touched
_BYTES_FOR_A_CORE = 4096
_SHARE_GRANULE = 512  # meant as a cache line in bytes, but applied to elements

COMPACT_FIELDS = (
    Field("dim0", "Elements in the whole tensor."),
    Field("coreNum", "Cores asked for: one for each 4 KiB. Rounding the shares up can leave fewer in use.", "int32"),
    Field("ubFormer", "Elements in a full tile.", "int32"),
)
FULL_FIELDS = (
    *COMPACT_FIELDS,
    Field("blockFormer", "Elements in the share of each core but the last."),
    Field("blockNum", "Cores in use. The last of them is the tail core.", is_block_dim=True),
    Field("ubLoopOfFormerBlock", "Tiles on each core but the last."),
    Field("ubLoopOfTailBlock", "Tiles on the last core."),
    Field("ubTailOfFormerBlock", "Elements in the last tile of each core but the last."),
    Field("ubTailOfTailBlock", "Elements in the last tile of the last core."),
    Field("elemNum", "Elements that a UB slot holds; equal to ubFormer."),
    Field("scheMode", "The schedule's number, always 1.", "uint64"),
)


def split(shape: Shape, field: str, graph: Graph, case: Case, why: Why) -> dict[str, int]:
    """The eleven base fields for a tensor of this shape, which the case gives as `field`."""
    total = math.prod(shape)
    if shape and min(shape) < 1:
        raise Rejected(f"{field} has an axis of size {min(shape)}. Every axis needs at least 1 element.", field)
    if 8 * (graph.narrowest * total + _BYTES_FOR_A_CORE) > 2**63:
        most = 2**60 // graph.narrowest - _BYTES_FOR_A_CORE // graph.narrowest
        raise Rejected(f"The size in bits overflows CANN's 64-bit arithmetic. At most {most:,} elements fit.", field)
    granule, per_element = REGISTER_BYTES // graph.narrowest, graph.buffers * graph.widest
    tile = round_down(case.ub_bytes // per_element, granule)
    if tile == 0:
        raise Rejected(f"UB is too small for one tile. Give at least {granule * per_element:,} B.", "ub_bytes")

    wanted = ceil_div(total * graph.narrowest, _BYTES_FOR_A_CORE)
    asked = min(case.cores, wanted)
    why.ask(
        "Is there 4 KiB of work for every core?",
        wanted >= case.cores,
        "{total:,} elements × {narrowest} B ask for {wanted:,} of the {cores} cores",
        total=total,
        narrowest=graph.narrowest,
        wanted=wanted,
        cores=case.cores,
    )
    fields = _shares(total, asked, tile)
    share, blocks = fields["blockFormer"], fields["blockNum"]
    why.note(
        "How many elements does a core take?",
        share,
        "{total:,} / {asked}, rounded up to a multiple of 512",
        total=total,
        asked=asked,
    )
    why.note(
        "How many cores does that use?", blocks, "the last one takes {number:,}", number=total - (blocks - 1) * share
    )
    why.note(
        "How many elements fit a tile?",
        tile,
        "{ub_bytes:,} B / ({buffers} buffers × {widest} B), rounded down to a multiple of {granule}",
        ub_bytes=case.ub_bytes,
        buffers=graph.buffers,
        widest=graph.widest,
        granule=granule,
    )
    return fields


def derived(compact: Mapping[str, Any]) -> dict[str, int]:
    """The eleven base fields from the three compact ones, or nothing where a kernel could not work them out."""
    given = [compact[field.name] for field in COMPACT_FIELDS]
    return _shares(*given) if min(given) > 0 else {}


def _shares(total: int, cores: int, tile: int) -> dict[str, int]:
    share = round_up(ceil_div(total, cores), _SHARE_GRANULE)
    blocks = ceil_div(total, share)
    rest = total - (blocks - 1) * share
    return {
        "dim0": total,
        "coreNum": cores,
        "ubFormer": tile,
        "blockFormer": share,
        "blockNum": blocks,
        "ubLoopOfFormerBlock": ceil_div(share, tile),
        "ubLoopOfTailBlock": ceil_div(rest, tile),
        "ubTailOfFormerBlock": (share - 1) % tile + 1,
        "ubTailOfTailBlock": (rest - 1) % tile + 1,
        "elemNum": tile,
        "scheMode": 1,
    }


def program(
    launch: Launch, graph: Graph, compute: Callable[..., Any] | None, *, loads: bool = True, compact: bool = False
) -> Program:
    """The kernel. Without `compute` it stores straight from the input buffer; a compact one derives its own share."""
    data: Mapping[str, int] = launch.tiling
    if compact:
        data = _shares(data["dim0"], data["coreNum"], data["ubFormer"])
    length, share, tail_core = data["ubFormer"], data["blockFormer"], data["blockNum"] - 1
    kinds = ["TailBlock" if core == tail_core else "FormerBlock" for core in range(launch.block_dim)]
    loops_of = {kind: data[f"ubLoopOf{kind}"] for kind in ("FormerBlock", "TailBlock")}
    tail_of = {kind: data[f"ubTailOf{kind}"] for kind in loops_of}
    counts, tails = np.array([loops_of[kind] for kind in kinds]), np.array([tail_of[kind] for kind in kinds])
    if counts.min() < 1:
        raise Rejected("a core runs its tile count minus one full tiles, which wraps around and never ends.")

    def tile(io: TileIO, index: Array) -> None:
        at = io.core * share + index * length
        n = np.where(index == counts[io.core] - 1, tails[io.core], length)
        operands = [io.load("x", at, n)] if loads else []
        io.store("y", at, n, compute, *operands, buffer="y" if compute else "x")

    slot = length * graph.widest
    doubled = [name for name, is_used in (("x", loads), ("y", compute is not None)) if is_used]
    depth = 1 if compact and counts.max() == 1 else 2
    buffers = [Buffer(name, slot, depth, holds=length) for name in doubled]
    buffers += temporaries(graph.buffers - 2 * len(doubled), slot)
    pool = None if compact else round_up(graph.buffers * slot, BLOCK_BYTES)
    return Program(buffers, lambda core: [range(counts[core])], tile, pooled=True, ub_bytes=pool)


def temporaries(count: int, slot_bytes: int) -> list[Buffer]:
    return [Buffer(f"temp {number + 1}", slot_bytes) for number in range(count)]


def same_element(case: Case, at: Array) -> dict[str, Array]:
    return dict.fromkeys(case.inputs, at)


def control_notes(case: Case) -> dict[str, str]:
    total = math.prod(case.output_shape)
    if total * case.itemsize > _BYTES_FOR_A_CORE * case.cores:
        return {}
    return {
        "cores": phrase(
            "More cores change nothing: one is used per 4 KiB, and y has {elements}.",
            elements=words.count(total, "element"),
        )
    }
