"""Tiling structs under their own field names, and template keys."""

import numpy as np
import pytest
from cpp_operators import BODY, COPY, TILING, case, errors, load_probe

import tilescope

pytestmark = pytest.mark.cpp


def test_a_plain_struct_is_shown_edited_and_decoded_under_its_names(tmp_path):
    tiling = """constexpr int kAxes = 1 + 1; using Count = uint16_t; enum class Mode : uint8_t { A, B };
    namespace inner { struct Part { Count start = 0, stop = 0; }; }
    struct Base { Mode mode; };
    #pragma pack(push, 1)
    struct Data : Base { uint64_t total; inner::Part parts[kAxes]; float scale[2]; bool on; int8_t grid[2][3];
        static constexpr int kOther = 3; int Twice() const { int local = 2; return local * total; } };
    #pragma pack(pop)"""
    body = f"""{BODY} auto* data = context->GetTilingData<Data>();
    data->mode = Mode::B; data->parts[1].stop = 9; data->scale[1] = 0.5; data->on = true; data->grid[1][0] = -1;"""
    kernel = COPY + "((__gm__ float*)y)[0] = data.parts[1].stop * data.scale[1];"
    load_probe(tmp_path, tiling=tiling, body=body, kernel=kernel)
    plan = tilescope.plan(case())
    parts = {"parts[0].start": 0, "parts[0].stop": 0, "parts[1].start": 0, "parts[1].stop": 9}
    assert plan.tiling == {
        "mode": 1,
        "total": 8,
        **parts,
        "scale": [0, 0.5],
        "on": True,
        "grid": [[0, 0, 0], [-1, 0, 0]],
    }
    assert tilescope.decode("probe", tilescope.encode(plan)).tiling == plan.tiling
    edited = tilescope.run(tilescope.plan(case(), edit={"parts[1].stop": 20, "scale": "0, 0.25", "total": 7}))
    assert edited.output[0] == 5
    assert "unwritten_output" in edited.faults


def test_macros_declare_a_struct_that_the_kernel_never_includes(tmp_path):
    before = """BEGIN_TILING_DATA_DEF(Inner) TILING_DATA_FIELD_DEF_ARR(uint16_t, 3, sizes); END_TILING_DATA_DEF;
    REGISTER_TILING_DATA_CLASS(InnerOp, Inner)
    BEGIN_TILING_DATA_DEF(Outer) TILING_DATA_FIELD_DEF(uint8_t, total); TILING_DATA_FIELD_DEF_STRUCT(Inner, inner);
    END_TILING_DATA_DEF; REGISTER_TILING_DATA_CLASS(Probe, Outer)""".replace("\n", " ")
    body = """optiling::Outer data; data.set_total(total); uint16_t sizes[] = {4, 5, 6}; data.inner.set_sizes(sizes);
    auto* raw = context->GetRawTilingData(); data.SaveToBuffer(raw->GetData(), raw->GetCapacity());
    raw->SetDataSize(data.GetDataSize()); context->SetBlockDim(1);"""
    kernel = """GET_TILING_DATA(data, tiling); const Inner& inner = data.inner;
    for (int i = 0; i < data.total; ++i) ((__gm__ float*)y)[i] = inner.sizes[i % 3];"""
    load_probe(tmp_path, tiling="", before=before, body=body, kernel=kernel)
    plan = tilescope.plan(case([4]))
    assert plan.tiling == {"total": 4, "inner.sizes": [4, 5, 6]}
    assert tilescope.run(plan).output.tolist() == [4, 5, 6, 4]
    overflow = errors(tilescope.run(tilescope.plan(case([257]))))["integer_overflow"]
    assert (overflow.source, overflow.message) == (
        "op_host/probe.cpp:5",
        "257 does not fit the 8 bits of total, and becomes 1.",
    )


@pytest.mark.parametrize(
    "store",
    [
        "Data data{uint32_t(total)}; memcpy_s(raw->GetData(), raw->GetCapacity(), &data, sizeof data);",
        "reinterpret_cast<Data*>(raw->GetData())->total = total;",
    ],
)
def test_a_struct_that_is_written_to_the_raw_buffer_keeps_its_names(store, tmp_path):
    body = f"auto* raw = context->GetRawTilingData(); {store} raw->SetDataSize(sizeof(Data)); context->SetBlockDim(1);"
    load_probe(tmp_path, body=body)
    assert tilescope.plan(case()).tiling == {"total": 8}


def test_a_struct_may_be_registered_after_its_use_and_the_block_read_from_built_in_variables(tmp_path):
    helper = "__aicore__ inline uint32_t Total(GM_ADDR tiling) { GET_TILING_DATA(data, tiling); return data.total; }"
    kernel = """GET_TILING_DATA(data, tiling);
    #if __CCE_AICORE__ == 100
    REGISTER_TILING_DEFAULT(OfAnotherChip);
    #else
    REGISTER_TILING_DEFAULT(own::Plan);
    #endif
    for (uint32_t i = 0; i < Total(tiling); ++i) ((__gm__ float*)y)[i] = data.total + block_idx + 10 * block_num;"""
    load_probe(tmp_path, tiling=TILING + "namespace own { using Plan = Data; }", head=helper, kernel=kernel)
    run = tilescope.run(case([2]))
    assert (run.output.tolist(), run.report.status) == ([12, 12], 0)


def test_each_key_may_have_its_own_struct(tmp_path):
    body = f"if (total < 5) {{ {BODY} return 0; }} context->GetTilingData<Wide>()->b = 2; context->SetBlockDim(1);"
    load_probe(tmp_path, tiling=TILING + "struct Wide { int64_t a, b; };", body=body + "context->SetTilingKey(1);")
    assert tilescope.decode("probe", "1 2").tiling == {"a": 1, "b": 2}
    assert [tilescope.plan(case([total])).tiling for total in (4, 5)] == [{"total": 4}, {"a": 0, "b": 2}]


KEYS = """#include "ascendc/host_api/tiling/template_argument.h"
ASCENDC_TPL_ARGS_DECL(Probe, ASCENDC_TPL_DATATYPE_DECL(T, C_DT_FLOAT, C_DT_FLOAT16, ASCENDC_TPL_INPUT(0)),
    ASCENDC_TPL_UINT_DECL(N, 2, ASCENDC_TPL_UI_MIX, 1, 10, 11, 30), ASCENDC_TPL_BOOL_DECL(ON, 0, 1), );
ASCENDC_TPL_SEL(ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_DATATYPE_SEL(T, C_DT_FLOAT, C_DT_FLOAT16),
    ASCENDC_TPL_KERNEL_TYPE_SEL(ASCENDC_TPL_AIV_ONLY),
    ASCENDC_TPL_UINT_SEL(N, ASCENDC_TPL_UI_LIST, 10), ASCENDC_TPL_BOOL_SEL(ON, 1));  // CANN lets this semicolon pass
    ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_DATATYPE_SEL(T, C_DT_FLOAT16), ASCENDC_TPL_KERNEL_TYPE_SEL(ASCENDC_TPL_AIV_ONLY),
    ASCENDC_TPL_UINT_SEL(N, ASCENDC_TPL_UI_LIST, 30), ASCENDC_TPL_BOOL_SEL(ON, 1)), );
"""


def test_a_template_key_chooses_the_kernel_or_is_undeclared(tmp_path):
    body = f"""ASCENDC_TPL_SEL_PARAM(context, context->GetInputDesc(0)->GetDataType(), total, true);
    if (total == 10) context->SetTilingKey(1 << 11); {BODY}"""
    kernel = "for (int i = 0; i < N; ++i) ((__gm__ T*)y)[i] = sizeof(T) + ON;"
    load_probe(
        tmp_path, tiling=TILING + "\n" + KEYS, body=body, head="template <typename T, int N, bool ON>", kernel=kernel
    )
    plan = tilescope.plan(case([30], dtype="float16"))
    assert (plan.tiling_key, plan.mode) == (1 + (2 << 8) + (1 << 10), "T = float16, N = 30, ON = 1")
    assert np.array_equal(tilescope.run(plan).output, np.full(30, 3))
    for total, line, cause in ((10, 6, "only 11 bits"), (11, 5, "no ASCENDC_TPL_ARGS_SEL"), (12, 5, "sets N to 12")):
        found = errors(tilescope.run(tilescope.plan(case([total]))))
        assert list(found) == ["undeclared_key"]
        assert found["undeclared_key"].source == f"op_host/probe.cpp:{line}"
        assert cause in found["undeclared_key"].message
