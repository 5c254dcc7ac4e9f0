"""UpsampleNearest's host tiling: a key from the shapes, and a rectangle of the output plane for each core."""

from functools import lru_cache
from itertools import accumulate

from tilescope.authoring import BLOCK_BYTES, Case, Field, Rejected, Tiling, Why, ceil_div, phrase

from .geometry import Geometry, geometry

PIXELS, ROWS, WINDOWS, PLANES = 1000, 1001, 1002, 1003
MODE_WORDS = {
    PIXELS: "pixel by pixel",
    ROWS: "row by row, all channels",
    WINDOWS: "windows in, single pixels out",
    PLANES: "row by row, one channel at a time",
}
LIST_ENTRIES = 50
SMALL = 8192  # elements
WORKSPACE_BYTES = 32 * 2**20

FIELDS = (
    Field("dataType", "Bytes in an element.", "uint32"),
    Field("scaleW", "Input columns for each output column.", "float32"),
    Field("scaleH", "Input rows for each output row.", "float32"),
    Field("exactMode", "Whether pixels are sampled at their centres (nearest-exact).", "bool"),
    Field("needCoreNum", "Cores in use.", "uint32", is_block_dim=True),
    Field("inputShapes", "The shape of x; NLC appears as [N, 1, L, C].", shape=(4,)),
    Field("outputShapes", "The shape of y. For NLC the last entry is L, not C, and is never read.", shape=(4,)),
    Field("tailColStartList", "Each core's first output column.", shape=(LIST_ENTRIES,), length="needCoreNum"),
    Field("tailColEndList", "One past each core's last output column.", shape=(LIST_ENTRIES,), length="needCoreNum"),
    Field("tailRowStartList", "Each core's first output row.", shape=(LIST_ENTRIES,), length="needCoreNum"),
    Field("tailRowEndList", "One past each core's last output row.", shape=(LIST_ENTRIES,), length="needCoreNum"),
)


def tiling(case: Case, why: Why) -> Tiling:
    shapes = geometry(case)
    key = _key(shapes, why)
    height, width = shapes.target.h, shapes.target.w
    strip = _strip_width(height, width, key, case, why)
    strips = 1 if height >= case.cores else ceil_div(width, strip) if strip else 0
    bands = min(height, case.cores // strips) if strips else 0
    blocks = max(1, strips * bands)
    why.note(
        "How many cores does that use?",
        blocks,
        "{strips} across × {bands} down; N and C are never split",
        strips=strips,
        bands=bands,
    )
    if blocks > LIST_ENTRIES:
        cause = f"The split has {blocks} blocks, and CANN would write past its lists of {LIST_ENTRIES}."
        raise Rejected(f"{cause} Give at most {LIST_ENTRIES} cores.", "cores")

    rows, taller = divmod(height, bands or 1)
    edges = list(accumulate([0, *[rows + 1] * taller, *[rows] * (bands - taller)]))
    starts = [column * strip for column in range(strips)]
    output = shapes.target if len(case.inputs["x"]) == 4 else shapes.target._replace(c=shapes.source.w)
    fields = {
        "dataType": case.itemsize,
        "scaleW": shapes.scale_w,
        "scaleH": shapes.scale_h,
        "exactMode": case.attrs["exact"],
        "needCoreNum": blocks,
        "inputShapes": shapes.source.ordered(shapes.channels_first),
        "outputShapes": output.ordered(shapes.channels_first),
        "tailColStartList": sorted(starts * bands) or [0],
        "tailColEndList": sorted([*starts[1:], width] * bands) or [0],
        "tailRowStartList": edges[:-1] * strips or [0],
        "tailRowEndList": edges[1:] * strips or [0],
    }
    return Tiling(blocks, fields, key, MODE_WORDS[key], WORKSPACE_BYTES)


def _key(shapes: Geometry, why: Why) -> int:
    (_, height, width, channels), out_width = shapes.source, shapes.target.w
    if why.ask("Key 1003: is the format NCHW?", shapes.channels_first):
        return PLANES
    if why.ask(
        "Key 1001: do whole rows fit, and has the input more than one?",
        channels * max(width, out_width) < SMALL and height > 1,
        "C × W = {row:,} and C × OW = {out_row:,} must be under {small:,}; H = {height:,}",
        row=channels * width,
        out_row=channels * out_width,
        small=SMALL,
        height=height,
    ):
        return ROWS
    windows = why.ask(
        "Key 1002: will a window of source pixels serve several outputs? If not, key 1000.",
        max(channels, width) < SMALL and shapes.scale_w < 2,
        "C = {channels:,} and W = {width:,} must be under {small:,}, and scaleW = {scale_w:.4g} under 2",
        channels=channels,
        width=width,
        small=SMALL,
        scale_w=shapes.scale_w,
    )
    return WINDOWS if windows else PIXELS


def _strip_width(height: int, width: int, key: int, case: Case, why: Why) -> int:
    """The columns of one core."""
    cores = case.cores
    enough_rows = why.ask(
        "Is there an output row for every core?",
        height >= cores,
        "{height:,} for {cores} cores",
        height=height,
        cores=cores,
    )
    if enough_rows or key == ROWS:
        return width
    # CANN looks for a grid of cores that divides the plane, then takes its count of rows as the least width.
    grid_rows = next((rows for rows in _divisors(cores) if height % rows == 0 and width % (cores // rows) == 0), None)
    least = grid_rows or BLOCK_BYTES // case.itemsize
    strip = max(ceil_div(width, cores), least)
    reason = phrase("the rows of an even grid of cores") if grid_rows else phrase("one 32-byte block")
    why.note(
        "How many columns does a core take?",
        strip,
        "{width:,} / {cores}, and at least {least}: {reason}",
        width=width,
        cores=cores,
        least=least,
        reason=reason,
    )
    return strip


@lru_cache(maxsize=64)
def _divisors(number: int) -> list[int]:
    return [divisor for divisor in range(number, 0, -1) if number % divisor == 0]
