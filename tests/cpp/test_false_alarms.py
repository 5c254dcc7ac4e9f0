"""Right operators that are easily accused."""

import pytest

import tilescope
from tests.cpp_operators import BODY, COPY, case, errors, load_probe

pytestmark = pytest.mark.cpp
FLOAT = ".ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});"


def test_an_absent_optional_input_keeps_its_place_as_in_an_aclnn_call(tmp_path):
    prototype = f"""Input("x"){FLOAT} Input("bias"){FLOAT.replace("REQUIRED", "OPTIONAL")} Input("table"){FLOAT}
    Output("y"){FLOAT}"""
    body = """context->SetBlockDim(context->GetInputShape(2)->GetStorageShape().GetShapeSize()
    + (context->GetInputShape(1) ? 10 : 0) + context->GetRequiredInputShape(2)->GetStorageShape().GetShapeSize());"""
    load_probe(tmp_path, prototype=prototype, body=body)
    given = {"x": [8], "table": [3]}
    plans = [tilescope.plan({"op": "probe", "inputs": inputs}) for inputs in (given, given | {"bias": [5]})]
    assert [plan.block_dim for plan in plans] == [6, 16]


def test_a_dtype_that_only_another_chip_has_is_refused_and_not_hunted(tmp_path):
    both = ".ParamType(REQUIRED).DataType({ge::DT_FLOAT, ge::DT_BF16}).Format({ge::FORMAT_ND, ge::FORMAT_ND});"
    prototype = f"""Input("x"){FLOAT} Output("y"){FLOAT} AICore().AddConfig("ascend910b"); OpAICoreConfig newer;
    newer.Input("x"){both} newer.Output("y"){both} AICore().AddConfig("ascend950", newer);"""
    load_probe(tmp_path, prototype=prototype, soc="ascend910_93")
    with pytest.raises(tilescope.Rejected, match="only for the 950: add --soc 950"):
        tilescope.plan(case(dtype="bfloat16"))
    assert tilescope.plan(case(dtype="bfloat16", soc="950PR_9589")).block_dim == 1
    assert tilescope.hunt("probe", tries=6, max_elements=64).status == 0


def test_buffers_may_take_the_last_256_bytes_if_nothing_touches_them(tmp_path):
    kernel = f"""{COPY} TPipe pipe; TBuf<TPosition::VECCALC> all; pipe.InitBuffer(all, 192 * 1024);
    Duplicate(all.Get<float>()[data.total - 8], 0.0f, 8);"""
    load_probe(tmp_path, kernel=kernel)
    run = tilescope.run(case([8]))
    assert not errors(run) and "ub_overflow" in [warning.name for warning in run.report.of("warning")]
    assert "ub_overflow" in errors(tilescope.run(case([48 * 1024])))


def test_a_tiling_that_launches_nothing_is_quoted(tmp_path):
    load_probe(tmp_path, body=f'{BODY} OP_LOGE(context, "rows must be even"); context->SetBlockDim(0);')
    with pytest.raises(tilescope.Rejected, match=r"nothing is launched.* at op_host/probe.cpp:5: rows must be even"):
        tilescope.plan(case())


def test_a_global_tensor_gives_its_address(tmp_path):
    kernel = """GlobalTensor<float> out; out.SetGlobalBuffer((__gm__ float*)y);
    for (int i = 0; i < 4; ++i) *(out[4].address_ + i) = out.address_[i] = i;"""
    load_probe(tmp_path, kernel=kernel)
    assert tilescope.run(case()).output.tolist() == [0, 1, 2, 3] * 2
