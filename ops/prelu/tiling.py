"""PReLU's host tiling. x is N samples of C rows of L elements; the first mode that applies wins."""

import math
from enum import IntEnum
from typing import NamedTuple

from tilescope.authoring import (
    BLOCK_BYTES,
    Case,
    Field,
    Rejected,
    Tiling,
    Why,
    ceil_div,
    counted,
    phrase,
    round_down,
    round_up,
)

MOST_CORES = 40
RESERVED_BYTES = 1024
SHARE_BYTES = 512  # shares and pieces are whole cache lines
LEAST_SPLIT_C_TASKS = 10


class Mode(IntEnum):
    SCALAR = 0
    FULL_L = 1
    SPLIT_L = 2
    PARALLEL_L = 3
    WEIGHT_REUSE = 4
    SPLIT_C = 5
    RESIDENT_WEIGHT = 6


MODE_WORDS = {
    Mode.SCALAR: "one weight, flat shares",
    Mode.FULL_L: "one row in each tile",
    Mode.SPLIT_L: "long rows cut into tiles",
    Mode.PARALLEL_L: "rows shared between cores",
    Mode.WEIGHT_REUSE: "whole samples, weights reused",
    Mode.SPLIT_C: "samples cut by channel",
    Mode.RESIDENT_WEIGHT: "whole samples, weights resident",
}
FIELDS = (
    Field("totalLength", "Elements in x."),
    Field("usedCoreNum", "Cores in use.", is_block_dim=True),
    Field("formerNum", "Mode 0: cores that take a full share."),
    Field("formerLength", "Mode 0: elements in a full share."),
    Field("tailLength", "Mode 0: elements in the last core's share."),
    Field("tileLength", "Elements in a full tile; in mode 5, channels."),
    Field("channelSize", "C, the number of channels."),
    Field("innerSize", "L, the elements in one row (one channel of one sample)."),
    Field("innerSizeAligned", "Padded length in UB: of a row; in modes 4 and 6 of a sample; in mode 5 of a tile."),
    Field("baseRows", "Rows (modes 1, 2) or samples (modes 4, 6) that every core takes."),
    Field("extraRows", "How many of the first cores take one more."),
    Field("tilesPerRow", "Pieces of a row (modes 2, 3), or channel tiles of a sample (mode 5)."),
    Field("baseTasks", "Modes 3 and 5: tiles that every core takes."),
    Field("extraTasks", "How many of the first cores take one more."),
)
_UNSET = dict.fromkeys((field.name for field in FIELDS), 0)


class Problem(NamedTuple):
    samples: int
    channels: int
    row: int
    cores: int
    usable_bytes: int
    itemsize: int
    widens: bool  # bfloat16 is computed in float32

    @property
    def block(self) -> int:
        return BLOCK_BYTES // self.itemsize

    @property
    def working_size(self) -> int:
        return 4 if self.widens else self.itemsize

    @property
    def element_bytes(self) -> int:
        """UB for each tile element: two queues of two, the positive and negative parts, and x widened."""
        return 4 * self.itemsize + (2 + self.widens) * self.working_size

    @property
    def reuse_bytes(self) -> int:
        """The same with a weight laid out beside each element."""
        return self.element_bytes + self.working_size

    @property
    def weight_bytes(self) -> int:
        return self.itemsize + 4 * self.widens


Choice = tuple[Mode, dict[str, int]]


def tiling(case: Case, why: Why) -> Tiling:
    problem, total = _problem(case), math.prod(case.inputs["x"])
    why.note(
        "How many cores may be used?",
        problem.cores,
        "{cores} offered; PReLU never takes over {most_cores}",
        cores=case.cores,
        most_cores=MOST_CORES,
    )
    tile = round_down(problem.usable_bytes // problem.element_bytes, problem.block)
    if tile == 0:
        least = problem.block * problem.element_bytes
        accepted = f"{least} to {RESERVED_BYTES} B, or at least {RESERVED_BYTES + least:,} B"
        raise Rejected(f"UB cannot hold one 32-byte block for each buffer. Give {accepted}.", "ub_bytes")
    why.note(
        "How many elements fit a plain tile?",
        tile,
        "{usable_bytes:,} usable B / {element_bytes} B each, in whole 32-byte blocks",
        usable_bytes=problem.usable_bytes,
        element_bytes=problem.element_bytes,
    )
    if why.ask(
        "Mode 0: is there a single weight?", problem.channels == 1, "weight has {channels:,}", channels=problem.channels
    ):
        mode, fields = _flat_shares(problem, total, why)
    else:
        reusing = _suits_reuse(problem, why) and (_whole_samples(problem, why) or _split_channels(problem, why))
        mode, fields = reusing or _share_rows(problem, tile, why) or _deal_rows(problem, tile, why)
    common = {"totalLength": total, "tileLength": tile, "channelSize": problem.channels, "innerSize": problem.row}
    fields = _UNSET | common | {"innerSizeAligned": round_up(problem.row, problem.block)} | fields
    return Tiling(fields["usedCoreNum"], fields, int(mode), MODE_WORDS[mode])


def _problem(case: Case) -> Problem:
    x, weight = case.inputs["x"], case.inputs["weight"]
    if len(weight) != 1 or weight[0] == 0:
        raise Rejected("weight must have exactly one axis: [1], or one value for each channel of x.", "weight")
    if math.prod(x) >= 2**63:
        raise Rejected("x has 2^63 elements or more, which overflows CANN's arithmetic.", "x")
    if weight[0] == 1:
        dims = (1, 1, 1)
    elif len(x) < 2:
        raise Rejected(
            "A weight for each channel needs an x of at least two axes, [N, C, ...]; or use weight [1].", "x"
        )
    elif 0 in x:
        raise Rejected("An empty x is accepted only with a single weight, [1].", "x")
    elif weight[0] != x[1]:
        raise Rejected(f"weight has {weight[0]:,} values, but x has {x[1]:,} channels. Give [{x[1]}] or [1].", "weight")
    else:
        dims = (x[0], x[1], math.prod(x[2:]))
    usable = case.ub_bytes - RESERVED_BYTES if case.ub_bytes > RESERVED_BYTES else case.ub_bytes
    return Problem(*dims, min(case.cores, MOST_CORES), usable, case.itemsize, case.dtype == "bfloat16")


def _dealt(units: int, noun: str, suffix: str, p: Problem, why: Why) -> dict[str, int]:
    used = min(p.cores, units)
    base, extra = divmod(units, used)
    more = phrase(", and one more for the first {extra}", extra=extra) if extra else ""
    shares = phrase("{base:,} for each core{more}", base=base, more=more)
    why.note(
        "How many cores does that use?",
        used,
        "{units}, never split between cores: {shares}",
        units=counted(units, noun),
        shares=shares,
    )
    return {"usedCoreNum": used, f"base{suffix}": base, f"extra{suffix}": extra}


def _flat_shares(p: Problem, total: int, why: Why) -> Choice:
    share = round_up(max(1, ceil_div(total, p.cores)), SHARE_BYTES // p.itemsize)
    full = max(0, ceil_div(total, share) - 1)
    rest = total - full * share
    why.note(
        "How many elements does a core take?",
        share,
        "{total:,} / {cores}, rounded up to 512 B",
        total=total,
        cores=p.cores,
    )
    why.note("How many cores does that use?", full + 1, "the last one takes {rest:,}", rest=rest)
    fields = {"usedCoreNum": full + 1, "formerNum": full, "formerLength": share, "tailLength": rest}
    return Mode.SCALAR, fields | {"innerSizeAligned": 1}


def _suits_reuse(p: Problem, why: Why) -> bool:
    return why.ask(
        "Modes 4 to 6: are rows short enough to lay the weights out once and reuse them?",
        p.row == 1 or (p.channels >= 32 and (p.row <= 64 or (p.row <= 1024 and p.channels <= 1024))),
        "C = {channels:,}, L = {row:,}; it takes L = 1, or C ≥ 32 with L ≤ 64, or 32 ≤ C ≤ 1024 with L ≤ 1024",
        channels=p.channels,
        row=p.row,
    )


def _whole_samples(p: Problem, why: Why) -> Choice | None:
    mode = Mode.RESIDENT_WEIGHT if p.row == 1 else Mode.WEIGHT_REUSE
    sample = round_up(p.channels * p.row, p.block)
    # With L = 1 the weights are loaded straight into their per-element buffer, unless they must be widened first.
    weights = round_up(p.channels, p.block) * p.weight_bytes * (p.row > 1 or p.widens)
    room = max(0, p.usable_bytes - weights) // p.reuse_bytes
    numbers = phrase(
        "a padded sample has {sample:,} elements, and {room:,} fit beside the weights", sample=sample, room=room
    )
    if not why.ask(phrase("Mode {mode}: does a whole sample fit a tile?", mode=mode), sample <= room, numbers):
        return None
    fields = {"tileLength": round_down(room, sample), "innerSizeAligned": sample}
    return mode, fields | _dealt(p.samples, "sample", "Rows", p, why)


def _split_channels(p: Problem, why: Why) -> Choice | None:
    channels = round_down(p.usable_bytes // (p.weight_bytes + p.reuse_bytes * p.row), p.block)
    if not why.ask(
        phrase("Mode 5: do {block} channels fit a tile?", block=p.block),
        channels > 0,
        "{channels:,} fit, in whole blocks",
        channels=channels,
    ):
        return None
    per_sample = ceil_div(p.channels, channels)
    tasks, least = p.samples * per_sample, min(p.cores, LEAST_SPLIT_C_TASKS)
    numbers = phrase(
        "{samples:,} × {per_sample:,} = {tasks:,}, and it takes {least}",
        samples=p.samples,
        per_sample=per_sample,
        tasks=tasks,
        least=least,
    )
    if p.row > 1 and not why.ask("Mode 5: does that make enough tiles?", tasks >= least, numbers):
        return None
    fields = {"tileLength": channels, "innerSizeAligned": channels * p.row, "tilesPerRow": per_sample}
    return Mode.SPLIT_C, fields | _dealt(tasks, "channel tile", "Tasks", p, why)


def _share_rows(p: Problem, tile: int, why: Why) -> Choice | None:
    rows, granule = p.samples * p.channels, SHARE_BYTES // p.itemsize
    if not why.ask(
        "Mode 3: are there two cores for each row, and at least 1 KiB in a row?",
        2 * rows <= p.cores and p.row >= 2 * granule,
        "{rows} of {size:,} B on {cores}",
        rows=counted(rows, "row"),
        size=p.row * p.itemsize,
        cores=counted(p.cores, "core"),
    ):
        return None
    # Such a row always gives two pieces or more, so CANN's further test of the gain never fails.
    piece = min(tile, round_up(ceil_div(p.row, ceil_div(p.cores, rows)), granule))
    per_row = ceil_div(p.row, piece)
    why.note("How many elements go in a piece?", piece, "which makes {per_row:,} for each row", per_row=per_row)
    fields = {"tileLength": piece, "tilesPerRow": per_row}
    return Mode.PARALLEL_L, fields | _dealt(rows * per_row, "piece", "Tasks", p, why)


def _deal_rows(p: Problem, tile: int, why: Why) -> Choice:
    numbers = phrase("{row:,} elements against {tile:,}", row=p.row, tile=tile)
    fits = why.ask("Mode 1: does a row fit a tile? If not, mode 2 cuts it.", p.row <= tile, numbers)
    fields = _dealt(p.samples * p.channels, "row", "Rows", p, why)
    return (Mode.FULL_L, fields) if fits else (Mode.SPLIT_L, fields | {"tilesPerRow": ceil_div(p.row, tile)})
