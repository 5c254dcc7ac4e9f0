"""One kernel from Python, and the companion that makes it an operator."""

import re
import shutil
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import tilescope
import tilescope.figures
from tilescope import out
from tilescope.base.errors import BadInput, OperatorError

pytestmark = pytest.mark.cpp
CLIP = Path(__file__).with_name("clip.asc")
ENTRY = "scaled_clip<float, 256>"
LIMITS = {"bounds": [-1, 1], "scale": {"by": 2}}


@cache
def clip():
    return tilescope.kernel(CLIP, ENTRY)


def arguments(**changes):
    x = np.linspace(-2, 2, 5003, dtype=np.float32)
    given = {"blocks": 4, "x": x, "y": out(np.zeros_like(x)), "tiling": {"total": 5003, "share": 1264}}
    return list((given | {"limits": LIMITS, "offset": 0.5} | changes).values())


def test_arrays_are_updated_in_place_and_the_run_has_its_picture():
    _, x, y, *_ = given = arguments()
    run = clip().launch(*given)
    np.testing.assert_array_equal(y.array, np.clip(2 * x, -1, 1) + 0.5)
    assert (run.faults, run.report.status, run.plan.block_dim, run.plan.tiling["tiling.share"]) == ([], 0, 4, 1264)
    assert np.array_equal(run.output, y.array) and tilescope.figures.per_core(run.plan).data


def test_only_an_array_marked_out_must_be_filled():
    short, y = {"total": 5003, "share": 1248}, np.zeros(5003, np.float32)
    assert clip().launch(*arguments(tiling=short, y=y)).faults == [] and not y[4992:].any()
    run = clip().launch(*arguments(tiling=short, y=out(y)))
    gap = next(finding for finding in run.findings if finding.name == "unwritten_output")
    assert (gap.tensor, gap.start, gap.stop) == ("y", 4992, 5003) and np.isnan(y[4992:]).all()


def test_an_array_may_be_given_twice_and_keeps_its_shape():
    x = np.full((2, 8), 0.25, np.float32)
    run = clip().launch(*arguments(x=x, y=x, tiling={"total": 16, "share": 8}))
    assert run.faults == [] and (x == 1).all() and run.inputs["x"].tolist() == [[0.25] * 8] * 2


def test_what_is_marked_out_may_not_be_read_and_nothing_may_be_overrun():
    assert "uninitialised_read" in clip().launch(*arguments(x=out(np.ones(5003, np.float32)))).faults
    run = clip().launch(*arguments(x=np.ones(4000, np.float32)))
    assert [one.source for one in run.findings if one.name == "read_out_of_bounds"] == ["clip.asc:33"]


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"blocks": 0}, "The block count comes first"),
        ({"extra": 1}, "takes 5 arguments after the block count, but is given 6"),
        ({"x": np.ones(5003)}, "x points to float32, but is given float64"),
        ({"x": [1.0]}, "x is a pointer, so give an array"),
        ({"x": np.ones((8, 8), np.float32).T}, "x is not contiguous"),
        ({"tiling": {"total": 1}}, "tiling needs share too"),
        ({"tiling": {"total": 1, "shares": 2}}, "ClipTiling has total and share"),
        ({"tiling": {"total": -1, "share": 2}}, "tiling.total is uint32, which -1 does not fit"),
        ({"tiling": {"total": 1.5, "share": 2}}, "tiling.total is uint32, but what it is given is 1.5"),
        ({"limits": 3}, "limits is a struct"),
        ({"limits": LIMITS | {"bounds": [1, 2, 3]}}, "limits.bounds is a list of up to 2"),
    ],
)
def test_a_wrong_argument_gets_the_signature(changes, said):
    with pytest.raises(BadInput, match=re.escape(said) + r".* The kernel is scaled_clip<float, 256>\(__gm__ T\* x, "):
        clip().launch(*arguments(**changes))


@pytest.mark.parametrize(("entry", "said"), [("clip", "It has scaled_clip"), ("scaled_clip", "<typename T, int TILE>")])
def test_a_wrong_entry_is_named(entry, said):
    with pytest.raises(BadInput, match=said):
        tilescope.kernel(CLIP, entry)


def test_tensors_of_pytorch_are_updated_too():
    torch = pytest.importorskip("torch")
    x, y = torch.full((16,), 0.25, requires_grad=True), torch.zeros(16)
    assert clip().launch(*arguments(x=x, y=out(y), tiling={"total": 16, "share": 8})).faults == []
    assert y.tolist() == [1] * 16


_COMPANION = f"""
entry = "{ENTRY}"
inputs, outputs = {{"x": "float32"}}, ["y"]
attrs = {{"offset": 0.5}}
examples = {{"Even": {{"inputs": {{"x": [4096]}}}}}}

def launch(case):
    total = case.sizes["x"]
    return 4, "x", "y", {{"total": total, "share": total // 4}}, {LIMITS}, case.attrs["offset"]

def definition(case, x):
    return (2 * x).clip(-1, 1) + case.attrs["offset"]
"""


def test_a_companion_makes_it_an_operator_that_can_be_hunted(tmp_path):
    shutil.copy(CLIP, tmp_path)
    with pytest.raises(OperatorError, match=r"(?s)no main\(\).*clip.tilescope.py.*def launch\(case\)"):
        tilescope.load_operators(tmp_path)
    (tmp_path / "clip.tilescope.py").write_text(_COMPANION)
    assert tilescope.load_operators(tmp_path) == ["scaled_clip"]
    case = {"op": "scaled_clip", "inputs": {"x": [64, 64]}}
    assert tilescope.run(case).report.verdict == "no faults"
    assert tilescope.run(tilescope.plan(case, {"limits.scale.by": 3})).faults == ["wrong_output"]
    assert tilescope.plan(case | {"inputs": {"x": [2**27]}}, {"tiling.share": 256}).stats.tiles == 4
    found = tilescope.hunt("scaled_clip", tries=12, max_elements=2**13)
    assert [find.case.sizes["x"] for find in found.faults if find.name == "unwritten_output"] == [1]
