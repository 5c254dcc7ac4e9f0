"""Large probes are made a stretch at a time, and must be as telling as if each element were drawn alone."""

import numpy as np
import pytest

from tilescope import Case
from tilescope.values.inputs import Inputs, made_in_turn
from tilescope.values.probes import PROBES
from tilescope.verify.ties import tied_inputs

STRETCH = 2**15


def add(size, dtype="float32"):
    return Case("textbook_add", dtype, {"x1": [size]})


@pytest.mark.parametrize("kind", PROBES)
@pytest.mark.parametrize("dtype", ["float32", "float16", "int32"])
def test_an_element_has_one_value_however_it_is_asked_for(kind, dtype):
    made, elements = Inputs(add(3 * STRETCH + 5, dtype), kind), np.arange(3 * STRETCH + 4, 0, -997)
    assert made.whole()["x1"][elements].tolist() == made.at("x1", elements).tolist()


@pytest.mark.parametrize("size", [9, 2**20])
def test_probes_that_are_made_ahead_come_in_their_order(size):
    probes = [Inputs(add(size), kind) for kind in PROBES]
    for one, whole in zip(probes, made_in_turn(probes), strict=True):
        assert np.array_equal(whole()["x2"], one.whole()["x2"])


def test_no_stretch_is_like_another():
    stretches = Inputs(add(16 * STRETCH), "mixed").whole()["x1"].reshape(16, -1)
    assert np.abs(np.corrcoef(stretches) - np.eye(16)).max() < 0.03
    assert len(np.unique(stretches)) > 0.97 * stretches.size


def test_many_ties_have_every_pair_of_neighbours():
    values = tied_inputs(add(2 * STRETCH + 1), 0)["x1"]
    for first in range(4):
        pairs = zip(values[first::4].tolist(), values[first + 1 :: 4].tolist(), strict=False)
        assert len(set(pairs)) == len(set(values.tolist())) ** 2 == 81
