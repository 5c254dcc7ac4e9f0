"""Suggestions that change a user's C++."""

import itertools

import pytest
from cpp_operators import case, probe
from own_operators import scratch  # noqa: F401

import tilescope
from tilescope.base import limits
from tilescope.cli import main
from tilescope.search.advice.suggesting import advise
from tilescope.search.advice.tuning import Tuner

pytestmark = [pytest.mark.cpp, pytest.mark.usefixtures("scratch")]
KERNEL = """GET_TILING_DATA_WITH_STRUCT(Data, data, tiling);
const uint32_t share = {share}, start = {start};
const uint32_t stop = start + share < data.total ? start + share : data.total;
GlobalTensor<DTYPE_X> from, to; from.SetGlobalBuffer((__gm__ DTYPE_X*)x); to.SetGlobalBuffer((__gm__ DTYPE_X*)y);
TPipe pipe; TQue<TPosition::VECIN, 1> in; TQue<TPosition::VECOUT, 1> out;
pipe.InitBuffer(in, 1, 4 * {tile}); pipe.InitBuffer(out, 1, 4 * {tile});
for (uint32_t at = start; at < stop; at += {tile}) {{
    const uint32_t n = stop - at < {tile} ? stop - at : {tile};
    const DataCopyExtParams size{{1, 4 * n, 0, 0, 0}};
    auto a = in.AllocTensor<DTYPE_X>();
    DataCopyPad(a, from[at], size, DataCopyPadExtParams<DTYPE_X>{{}});
    {handover}
    auto b = out.AllocTensor<DTYPE_X>();
    Muls(b, a, DTYPE_X({factor}), n);
    out.EnQue(b); in.FreeTensor(a); b = out.DeQue<DTYPE_X>();
    DataCopyPad(to[at], b, size);
    out.FreeTensor(b);
    {barrier}
}}"""
PARTS = {"share": "(data.total + GetBlockNum() - 1) / GetBlockNum()", "start": "GetBlockIdx() * share", "tile": "64"}
PARTS |= {"handover": "in.EnQue(a); a = in.DeQue<DTYPE_X>();", "barrier": "", "factor": "2"}
BARRIER = "PipeBarrier<PIPE_ALL>();"


@pytest.fixture(autouse=True)
def however_long_it_takes(monkeypatch):
    monkeypatch.setattr(limits, "TUNING_SECONDS", 1000)


def load(folder, head="", blocks="1", **parts):
    body = f"context->GetTilingData<Data>()->total = total; context->SetBlockDim({blocks});"
    tilescope.load_operators(probe(folder, head=head, body=body, kernel=KERNEL.format(**PARTS | parts)))
    return {path: path.read_bytes() for path in folder.rglob("*.cpp")}


def test_cores_tiles_buffers_and_a_barrier_are_changed_together_and_alone(tmp_path):
    files = load(tmp_path / "probe", "constexpr uint32_t TILE = 64;", "2", tile="TILE", barrier=BARRIER)
    best, *others = tilescope.suggest(case([2**18]))
    assert {"SetBlockDim_5", "PipeBarrier_22", "TILE"} <= best.case.constants.keys() and best.saving > 0.95
    assert {"SetBlockDim_5", "TILE"} <= {name for one in others for name in one.case.constants}
    assert "@@ -22 +21,0 @@\n-    PipeBarrier<PIPE_ALL>();" in best.diff and "+constexpr uint32_t TILE = " in best.diff
    assert "same values" in best.verdict and all(path.read_bytes() == text for path, text in files.items())
    reopened = tilescope.plan(best.case.to_dict())
    assert tilescope.estimate(reopened).microseconds == best.microseconds and not tilescope.check(reopened).faults


def test_a_try_that_is_under_way_when_time_runs_out_is_stopped_and_counted(tmp_path):
    load(tmp_path / "probe", "constexpr uint32_t TILE = 64;", "2", tile="TILE", barrier=BARRIER)
    asked = itertools.count()
    tuner = Tuner(tilescope.plan(case([2**18])), lambda: next(asked) > 0)
    assert tuner.run() == [] and tuner.untried > 1


def test_what_breaks_a_neighbour_races_or_changes_values_is_not_offered(tmp_path):
    """More cores lose the remainder, the barrier is the only wait, and the tile is also a factor."""
    parts = {"share": "data.total / GetBlockNum()", "handover": BARRIER, "tile": "TILE", "factor": "int(TILE)"}
    load(tmp_path / "probe", "constexpr uint32_t TILE = 64;", **parts)
    found = advise(case([48 * 5 * 7 * 11]), tuning_seconds=1000)
    assert not {name for one in found.suggestions for name in one.case.constants} - {"InitBuffer_count"}


def test_an_error_of_the_kernels_own_is_named_as_the_obstacle(tmp_path):
    load(tmp_path / "probe", "constexpr uint32_t TILE = 64;", "2", tile="TILE", barrier=BARRIER)
    tilescope.load_operators(tmp_path / "probe", definition="numpy.negative")
    found = advise(case([2**18]), tuning_seconds=1000)
    assert not found.suggestions and "has an error on this case (wrong output)" in found.summary


def test_a_literal_that_cannot_just_be_raised_is_named_with_the_number_that_would_serve(tmp_path, capsys):
    load(tmp_path / "probe", share="data.total", start="0")
    assert main(["run", "probe", "256,256"]) == 0
    assert "`tilescope suggest` tries them" in capsys.readouterr().out
    assert main(["suggest", "probe", "256,256"]) == 0
    said = capsys.readouterr().out
    assert "op_host/probe.cpp:5 launches 1 core; " in said and "Tiles of 4,096 elements would fit" in said
    assert "Launch" not in said
