"""What must hold for any case, checked against a plain walk over every listed transfer."""

import random

import numpy as np
import pytest
from random_cases import MAIN, plans, random_edit

import tilescope
import tilescope.figures
from tilescope import Rejected
from tilescope.base.arithmetic import strided_positions
from tilescope.kernels.nests import census
from tilescope.kernels.nests.simulator import batches, residency
from tilescope.schedule import coverage
from tilescope.views import stepping

FAMILY = [name for name in tilescope.operators() if name not in MAIN and not name.startswith("textbook_")]


@pytest.fixture(autouse=True)
def as_if_huge(monkeypatch):
    """Small cases take the paths that huge ones do."""
    monkeypatch.setattr(census, "_LISTED_ALWAYS", 0)
    monkeypatch.setattr(coverage, "_LISTED_AT_ONCE", 0)
    monkeypatch.setattr(coverage, "_RANGES_PER_TERM", 0)
    monkeypatch.setattr(batches, "_TILES_AT_ONCE", 257)
    monkeypatch.setattr(residency, "_RECENT_TILES", 2)


def walk(plan):
    """Each core's counts, the address faults, and the last tile to store each element."""
    schedule, size = plan.schedule, plan.schedule.sizes["y"]
    counts, faults, writer, cores = [], set(), np.full(size, -1), np.zeros(size, int)
    for core in range(plan.block_dim):
        count, mine = [0, 0, 0, 0], np.zeros(size, bool)
        for one in schedule.transfers(core):
            at = one.offset + strided_positions(one.sizes, one.strides or (one.stride, 1))
            moved = np.prod([n for n, step in zip(one.sizes, one.strides or (1, 1), strict=True) if step])
            count[2 * (one.kind == "store")] += 1
            count[2 * (one.kind == "store") + 1] += int(moved) * schedule.dtypes[one.tensor].itemsize
            inside = (at >= 0) & (at < schedule.sizes[one.tensor])
            if not inside.all():
                faults.add("write_out_of_bounds" if one.kind == "store" else "read_out_of_bounds")
            if one.kind == "store":
                mine[at[inside]], writer[at[inside]] = True, schedule.tile_at(core, one.tile)
        counts.append(count)
        cores += mine
    faults |= {name for name, found in (("unwritten_output", cores == 0), ("write_overlap", cores > 1)) if found.any()}
    return counts, faults, writer


def has_known_fault(plan):
    return plan.tiling_key == 1003 and plan.case.op == "upsample_nearest"


@pytest.mark.parametrize("op", MAIN)
def test_tiles_cover_the_output_once_and_give_the_definition(op):
    for plan in plans(op, 40):
        counts, faults, writer = walk(plan)
        assert np.column_stack(plan.stats.traffic).tolist() == counts, plan.case
        assert faults <= ({"read_out_of_bounds"} if has_known_fault(plan) else set()), plan.case
        assert plan.stats.traffic.store_bytes.sum() == writer.size * plan.case.itemsize
        assert plan.stats.ub_bytes_used <= plan.case.ub_bytes
        assert (plan.schedule.owners("y", np.arange(writer.size)).last == writer).all(), plan.case
        run = tilescope.run(plan, values="random")
        assert run.differs.any() == ("wrong_output" in run.faults), plan.case
        assert has_known_fault(plan) or run.faults == [], plan.case


@pytest.mark.parametrize("op", FAMILY)
def test_the_family_gives_its_definitions(op):
    for plan in plans(op, 8):
        run = tilescope.run(plan, values="special")
        assert set(run.faults) <= {"ub_overflow"}, plan.case
        assert not run.differs.any(), plan.case


@pytest.mark.parametrize("op", MAIN)
def test_edited_plans_agree_with_the_walk(op):
    rng, walked = random.Random(1), 0
    for original in plans(op, 70, seed=1):
        try:
            plan = tilescope.plan(original.case, random_edit(rng, original))
        except Rejected:
            continue
        if plan.stats.transfers > 5000 or plan.stats.bytes_moved > 2**22:
            continue
        walked += 1
        counts, faults, _ = walk(plan)
        run = tilescope.run(plan, values="random")
        assert np.column_stack(plan.stats.traffic).tolist() == counts, (plan.case, plan.edit)
        found = {name for name in run.faults if "bounds" in name or name in ("unwritten_output", "write_overlap")}
        reads_scalars = any(access.kind == "scalar" for access in plan.schedule.census.accesses)
        assert faults <= found <= faults | ({"read_out_of_bounds"} if reads_scalars else set()), (plan.case, plan.edit)
        assert "wrong_output" in run.faults or not run.differs.any(), (plan.case, plan.edit)
    assert walked > 30


@pytest.mark.parametrize("op", [*MAIN, "abs", "textbook_add"])
def test_wild_edits_run_or_are_explained(op):
    rng, outcomes = random.Random(2), set()
    for original in plans(op, 50, seed=2):
        edit = random_edit(rng, original, wild=True)
        try:
            plan = tilescope.plan(original.case, edit)
        except Rejected as error:
            assert "Error" not in str(error), (original.case, edit)
            outcomes.add("explained")
            continue
        outcomes.add(tilescope.check(plan, simulate_up_to=2**18).verdict)
        assert tilescope.figures.per_core(plan).data and tilescope.figures.per_tile(plan).data
    assert len(outcomes) > 2 and "explained" in outcomes


@pytest.mark.parametrize("op", MAIN)
def test_a_step_gives_the_values_of_the_whole_run(op):
    rng = random.Random(3)
    for plan in plans(op, 30, seed=3):
        output, tile = tilescope.run(plan).output.reshape(-1), rng.randrange(plan.stats.tiles)
        (stored,) = stepping.step(plan, *plan.schedule.core_and_number(tile)).stores
        assert stored.values.tobytes() == output[stored.at].tobytes(), plan.case
        found = stepping.origin(plan, int(stored.at[-1]))
        assert (found.core, found.tile) == plan.schedule.core_and_number(tile)
        assert any(span.state == "data" for slot in plan.kernel.tracer.contents(tile, "compute") for span in slot.spans)
