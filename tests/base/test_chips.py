import pytest

import tilescope
from tilescope.base.chips import CHIPS, find_chip
from tilescope.base.errors import BadInput


@pytest.mark.parametrize(
    ("typed", "name", "cores", "ub_bytes"),
    [
        ("Ascend910B4-1", "910B4-1", 40, 196352),
        ("910b4_1", "910B4-1", 40, 196352),
        ("310p1", "310P1", 10, 262144),
        ("950PR_957B", "950PR_957b", 56, 253952),
        ("ascend950dt_95a1", "950DT_95A1", 72, 253952),
        ("950DT 950x", "950DT_950x", 16, 253952),
    ],
)
def test_chips_as_people_type_them(typed, name, cores, ub_bytes):
    case = tilescope.Case("round", inputs={"x": [8]}, soc=typed)
    assert (case.chip.name, case.cores, case.ub_bytes) == (name, cores, ub_bytes)


def test_every_chip_is_found_by_its_name_and_survives_a_link():
    assert len(CHIPS) == 56
    for name, chip in CHIPS.items():
        case = tilescope.Case("round", inputs={"x": [8]}, soc=name.lower())
        assert tilescope.formats.links.from_link(tilescope.link(case))[0].chip is chip


@pytest.mark.parametrize("cores", [1, 8, 16])
def test_a_few_cores_of_a_large_chip_are_not_taken_for_a_small_chip(cores):
    assert tilescope.Case("round", inputs={"x": [8]}, cores=cores).chip.name == "950PR_9589"


def test_a_family_name_lists_its_chips():
    with pytest.raises(BadInput, match=r"Did you mean 910B2, .* or 910B4-1\?"):
        find_chip("Ascend910B")
