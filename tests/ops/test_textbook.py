"""The worked numbers of the Ascend C tutorials."""

import pytest

import tilescope


def add(elements, **more):
    return tilescope.plan({"op": "textbook_add", "dtype": "float16", "inputs": {"x1": [elements]}, **more})


def stored_tiles(plan):
    cores = range(plan.block_dim)
    return [[copy.sizes[1] for copy in plan.schedule.transfers(core) if copy.kind == "store"] for core in cores]


def test_660_elements_on_four_cores():
    plan = add(660, cores=4, ub_bytes=768, attrs={"buffers": 1})
    names = ("bigCoreDataNum", "smallCoreDataNum", "bigTailDataNum", "smallTailDataNum", "tileDataNum")
    assert [plan.tiling[name] for name in names] == [176, 160, 48, 32, 128]
    assert stored_tiles(plan) == [[128, 48], [128, 48], [128, 32], [128, 32]]
    shares = [sum(tiles) for tiles in stored_tiles(plan)]
    assert [share // 16 for share in shares] == [11, 11, 10, 10] and sum(shares) == 42 * 16 == 672
    errors = tilescope.check(plan).of("error")
    assert {(error.name, error.tensor, error.amount) for error in errors} == {
        ("read_out_of_bounds", "x1", 12),
        ("read_out_of_bounds", "x2", 12),
        ("write_out_of_bounds", "y", 12),
    }


@pytest.mark.parametrize(
    ("elements", "shares", "tails"),
    [
        (256000, [32000] * 8, [0] * 8),
        (260096, [32512] * 8, [512] * 8),
        (256064, [32016] * 4 + [32000] * 4, [16] * 4 + [0] * 4),
        (258112, [32272] * 4 + [32256] * 4, [272] * 4 + [256] * 4),
    ],
)
def test_the_guides_four_splits(elements, shares, tails):
    plan = add(elements, cores=8, attrs={"tile": 3200})
    assert stored_tiles(plan) == [[3200] * 10 + [tail] * (tail > 0) for tail in tails]
    assert [sum(tiles) for tiles in stored_tiles(plan)] == shares
    assert tilescope.run(plan).faults == []


def test_double_buffering_halves_a_tile_that_fills_ub():
    plan = add(640, cores=4, ub_bytes=768, attrs={"buffers": 2})
    assert (plan.tiling["tileDataNum"], plan.stats.ub_bytes_used) == (64, 768)
