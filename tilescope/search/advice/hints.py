"""What would help a C++ kernel, where no constant can be set to try it. Nothing here has been run."""

from collections.abc import Iterator

from tilescope.base import words
from tilescope.base.translation import phrase
from tilescope.cost import estimate
from tilescope.host.planning import Plan
from tilescope.search.advice.knobs import best_blocks, block_counts, room_to_grow

_WORTH_MORE_CORES = 0.75  # of the time, at most
_LONG_ENOUGH_BYTES = 16384  # of a transfer, by the vendor's guide


def hints(plan: Plan) -> Iterator[str]:
    time, schedule = estimate(plan), plan.schedule
    if not time.path:
        return
    if time.limit == "scalar":
        yield phrase("Move the data with DataCopy, and compute on whole tiles with vector calls.")
    used = min(schedule.launched_cores, schedule.cores_at_once)
    if time.share_on_more_cores(used) <= _WORTH_MORE_CORES:
        yield _more_cores(plan)
    tile_bytes = plan.stats.largest_tile * schedule.tensors[schedule.lead.tensor].itemsize
    factor = min(room_to_grow(plan), _LONG_ENOUGH_BYTES // max(1, tile_bytes))
    if time.limit in ("small transfers", "waiting") and factor > 1 and schedule.slots:
        yield phrase(
            "Tiles of {larger:,} elements would fit in UB, where those reserved at {source} have {own:,}.",
            larger=plan.stats.largest_tile * factor,
            own=plan.stats.largest_tile,
            source=schedule.slots[0].buffer.source,
        )


def _more_cores(plan: Plan) -> str:
    places = [one.source for one in block_counts(plan)]
    offered = plan.schedule.cores_at_once // plan.schedule.mix.cores
    told = {
        "own": words.count(plan.block_dim, "core"),
        "best": min(offered, max(best_blocks(plan), 2 * plan.block_dim)),
    }
    if not places:
        return phrase("It runs on {own}; {best} would serve, if each takes its share of any length.", **told)
    return phrase(
        "{source} launches {own}; {best} would serve, if each takes its share of any length.", source=places[0], **told
    )
