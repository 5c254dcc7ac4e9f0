"""Cases that are too large for values, where 32-bit offsets wrap."""

import pytest
from cpp_operators import probe

import tilescope
from tilescope import figures
from tilescope.search.measures import figures_of
from tilescope.views import describe

pytestmark = pytest.mark.cpp
FLOAT = ".ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});"
ROWS = {
    "tiling": "struct Data { uint64_t rows, share; };",
    "prototype": f'Input("x"){FLOAT} Output("y"){FLOAT}',
    "body": """if (total % 16384) return ge::GRAPH_FAILED;
    uint64_t rows = total / 16384, share = (rows + 47) / 48;
    *context->GetTilingData<Data>() = {rows, share}; context->SetBlockDim((rows + share - 1) / share);""",
    "kernel": """GET_TILING_DATA_WITH_STRUCT(Data, data, tiling); GlobalTensor<float> in, out;
    in.SetGlobalBuffer((__gm__ float*)x); out.SetGlobalBuffer((__gm__ float*)y);
    TPipe pipe; TBuf<TPosition::VECCALC> buffer; pipe.InitBuffer(buffer, 65536); auto line = buffer.Get<float>();
    for (uint64_t row = GetBlockIdx() * data.share; row < (GetBlockIdx() + 1) * data.share && row < data.rows; ++row) {
        DataCopy(line, in[LOADS(row * 16384)], 16384); PipeBarrier<PIPE_ALL>();
        const float lead = line.GetValue(0); if (STEERS && lead == 0) continue;
        Adds(line, line, -lead, 16384); PipeBarrier<PIPE_ALL>();
        DataCopy(out[STORES(row * 16384)], line, 16384); PipeBarrier<PIPE_ALL>();
    }""",
}


def load_rows(folder, loads=64, stores=64, steers=0):
    defines = [f"LOADS=uint{loads}_t", f"STORES=uint{stores}_t", f"STEERS={steers}"]
    tilescope.load_operators(probe(folder, **ROWS), defines=defines)
    return tilescope.plan({"op": "probe", "inputs": {"x": [300_000, 16384]}})


def test_a_huge_case_is_checked_unless_values_steer_the_kernel(tmp_path):
    assert tilescope.check(plan := load_rows(tmp_path)).status == 0
    # The blocks that were not run are not idle.
    assert "only a part was run" in describe.summary(plan) and "or more" in describe.key_figures(plan)["Cores used"]
    assert "not run" in [note.text for note in figures.per_tile(plan).layout.annotations]
    assert "cores_used" not in figures_of(plan)
    with pytest.raises(tilescope.Rejected, match="depends on its values"):
        tilescope.check(load_rows(tmp_path, steers=1))


def test_an_unsigned_offset_that_wraps_is_seen_even_in_a_load(tmp_path):
    (error,) = tilescope.check(load_rows(tmp_path, loads=32)).of("error")
    assert (error.name, error.source) == ("integer_overflow", "op_kernel/probe.cpp:9")
    assert "x wraps at 2^32 elements: the copy that should start at element 4,294,967,296 starts at 0" in error.message


def test_overflow_is_one_size_limit_after_the_other_faults(tmp_path):
    assert {"unwritten_output", "write_overlap"} <= {*tilescope.check(load_rows(tmp_path, 32, 32)).faults}
    found = tilescope.hunt("probe", start=[{"inputs": {"x": [16384, 1]}}], tries=14, seconds=3600)
    (limit,) = found.faults
    assert limit.is_size_limit and "size limit" in limit.message and found.status == 1
