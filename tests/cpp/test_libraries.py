"""An operator that is written on a library, which its user names by its top folder."""

import numpy as np
import pytest
from cpp_operators import case, errors, probe, write

import tilescope
from tilescope.views.lanes import OFF
from tilescope.views.walk import Walk

pytestmark = pytest.mark.cpp

LIBRARY = {
    "api/v2/tiny/plan.h": '#include "op_common/op_host/util/math_util.h"\nnamespace tiny { uint32_t Total(int64_t); }',
    "api/op_common/op_host/util/math_util.h": "template <typename T>\nT CeilDiv(T a, T b) { no C++ }",
    "code/deep/totals.cpp": '#include <cstdint>\n#include "tiny/plan.h"\nuint32_t tiny::Total(int64_t n) { return n; }',
    "code/other.cpp": '#include "tiny/plan.h"\nnothing needs this',
    "tests/fake.cpp": '#include "tiny/plan.h"\nuint32_t tiny::Total(int64_t n) { return 1; }',
    "api/v2/tiny/run.h": """using namespace AscendC;
__simt_vf__ inline void Negate(__ubuf__ float* to, uint32_t n) {
    for (uint32_t i = threadIdx.x; i < n; i += blockDim.x) to[i] = -to[i];
}
__aicore__ inline void Run(GM_ADDR x, GM_ADDR y, uint32_t n) {
    GlobalTensor<float> from, to; from.SetGlobalBuffer((__gm__ float*)x); to.SetGlobalBuffer((__gm__ float*)y);
    LocalTensor<float> in(TPosition::VECIN, 0, 1024);
    LocalTensor<float> out(TPosition::VECOUT, 4096, 100000); DataCopyExtParams all{1, n * 4, 0, 0, 0};
    Mutex::Lock<PIPE_MTE2>(0); DataCopyPad(in, from, all, {}); Mutex::Unlock<PIPE_MTE2>(0);
    Mutex::Lock<PIPE_V>(n == 9 ? 1 : 0);
    __VEC_SCOPE__ {
        Reg::RegTensor<float> value;
        for (uint32_t left = n, at = 0; left > 0; at += 64) {
            auto mask = Reg::UpdateMask<float>(left);
            Reg::LoadAlign(value, (__ubuf__ float*)in.GetPhyAddr(at));
            Reg::StoreAlign((__ubuf__ float*)out.GetPhyAddr(at), value, mask);
        }
    }
    asc_vf_call<Negate>(dim3(32), (__ubuf__ float*)out.GetPhyAddr(), n);
    Mutex::Unlock<PIPE_V>(n == 9 ? 1 : 0);
    Mutex::Lock<PIPE_MTE3>(n == 9 ? 1 : 0); DataCopyPad(to, out, all); Mutex::Unlock<PIPE_MTE3>(n == 9 ? 1 : 0);
}""",
}


def write_operator(folder):
    """Gives the operator's folder and the library's."""
    operator = probe(
        folder / "Probe",
        soc="ascend950",
        before='}\n#include "tiny/plan.h"\nnamespace optiling {',
        body="context->GetTilingData<Data>()->total = tiny::Total(total); context->SetBlockDim(1);"
        "if (total > 300) context->SetLocalMemorySize(total == 301 ? 248 << 10 : 4096 + 1208);",
        head='#include "tiny/run.h"\n',
        kernel="GET_TILING_DATA_WITH_STRUCT(Data, data, tiling);\nRun(x, y, data.total);",
    )
    return operator, write(folder / "library", LIBRARY)


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    return write_operator(tmp_path_factory.mktemp("built_on"))


@pytest.fixture(autouse=True)
def loaded(folders):
    tilescope.load_operators(folders[0], [folders[1]])


def test_its_headers_and_the_sources_that_are_needed_are_found():
    x = np.arange(200, dtype=np.float32)
    run = tilescope.run(tilescope.plan(case([200])), {"x": x})
    assert not [finding for finding in run.findings if finding.accuses]
    assert np.array_equal(run.output, -x)


@pytest.mark.parametrize(("size", "said"), [(301, "for its data cache"), (302, None), (303, "writes up to byte 5,308")])
def test_threads_are_held_to_the_ub_that_the_tiling_asks_for(size, said):
    found = errors(tilescope.run(case([size])))
    assert list(found) == ["ub_overflow"] * bool(said)
    assert all(said in one.message and one.source.startswith("op_host/") for one in found.values())


def test_a_placed_tensor_counts_for_what_is_written():
    assert tilescope.plan(case([200])).stats.ub_bytes_used == 4096 + 800


def test_a_finding_names_the_operators_line_and_the_librarys():
    (fault,) = (one for one in tilescope.check(tilescope.plan(case([9]))).findings if one.severity != "note")
    assert (fault.name, fault.source) == ("missing_sync", "op_kernel/probe.cpp:7")
    assert "tiny/run.h:15" in fault.message


def test_step_shows_the_mask_on_the_tail_and_each_threads_elements():
    plan = tilescope.plan(case([200]))
    (stored,) = Walk(plan, 0, 0).lanes
    assert stored.sentence == "Repeats: 4. In the last, the mask has 8 of 64 lanes on."
    assert stored.elements[-1, 7:9].tolist() == [199, OFF]
    _, written = Walk(plan, 0, 0, 2).lanes
    assert written.title == "Threads that write out, at run.h:3"
    assert written.elements[2, 5] == 69
    assert written.sentence == "Steps: 7. In the last, 8 of 32 threads take part."
