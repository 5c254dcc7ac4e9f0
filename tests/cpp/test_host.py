"""The OpDef and the tiling, run against the stand-ins."""

import shlex
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from cpp_operators import BODY, PROTOTYPE, case, errors, load_probe

import tilescope
from tilescope.cpp.build.toolchain import INCLUDE, compiler
from tilescope.cpp.run import process

pytestmark = pytest.mark.cpp
FLOAT = ".DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});"


def logged(plan):
    return [decision.answer for decision in plan.decisions if decision.question.startswith(("op_host", "Printed"))]


def test_the_opdef_gives_the_controls_and_the_tiling_reads_them(tmp_path):
    prototype = """
    Input("x").DataType({ge::DT_FLOAT16, ge::DT_BF16, ge::DT_COMPLEX64}).FormatList({ge::FORMAT_ND});
    Input("bias").ParamType(OPTIONAL).Follow("x");
    Input("index").DataTypeList({ge::DT_INT32, ge::DT_INT64}).ValueDepend(REQUIRED);
    Output("y").Follow("x");
    Attr("n").Int(); Attr("scale").AttrType(OPTIONAL).Float(0.1); Attr("mode").AttrType(OPTIONAL).String("Mean");
    Attr("axes").AttrType(OPTIONAL).ListInt({1, -2}); Attr("pads").AttrType(OPTIONAL).ListListInt({{1}, {2, 3}});
    Attr("dtype").AttrType(OPTIONAL).Bool(true);"""
    body = """auto attrs = context->GetAttrs(); auto index = context->GetRequiredInputTensor(2);
    OP_LOGD(context, "%d %.2f %s %d %d %d", *attrs->GetInt(0), *attrs->GetFloat(1), attrs->GetStr(2),
        attrs->GetListInt(3)->GetData()[1], attrs->GetListListInt(4)->Get(1)->GetSize(), *attrs->GetBool(5));
    OP_LOGD(context, "%d %d %s", context->GetOptionalInputShape(1) != nullptr, index->GetData<int32_t>()[0],
        Ops::Base::ToString(index->GetDataType()));"""
    load_probe(tmp_path, prototype=prototype, body=body + BODY, soc="ascend950")
    operator = tilescope.operators()["probe"]
    assert (operator.dtypes, operator.chip) == (("float16", "bfloat16"), "950PR_9589")
    given = {"op": "probe", "inputs": {"X": [8], "index": [1]}, "values": {"index": [7]}, "attrs": {"n": 5}}
    plan = tilescope.plan(given)
    assert logged(plan) == ["5 0.10 Mean -2 2 1", "0 7 DT_INT32"]
    assert plan.case.attrs["scale"] == 0.1
    attrs = {"n": "-1", "mode": "sum", "axes": "3,4", "pads": "[[],[0]]", "dtype": "no"}
    other = given | {"inputs": given["inputs"] | {"bias": [8]}, "dtypes": {"index": "int64"}, "attrs": attrs}
    assert logged(tilescope.plan(other)) == ["-1 0.10 sum 4 1 0", "1 7 DT_INT64"]
    with pytest.raises(tilescope.Rejected, match="values of index"):
        tilescope.plan(given | {"values": {}})


def test_the_helpers_give_the_documented_values(tmp_path):
    checks = {
        "CeilDiv(7, 2)": 4,
        "CeilDiv(-7, 2)": -3,
        "CeilAlign(33U, 32U)": 64,
        "FloorAlign(33, 32)": 32,
        "ge::GetSizeByDataType(ge::DT_BF16)": 2,
        "ge::GetSizeInBytes(3, ge::DT_INT4)": 2,
        "EnsureNotScalar(gert::Shape()).GetDim(0)": 1,
        "platform.GetCoreNumAiv()": 40,
        "platform.GetCoreNumAic()": 20,
        "platform.GetLibApiWorkSpaceSize()": 16 * 2**20,
        "platform.CalcTschNumBlocks(5, 20, 40)": 3,
        "ub": 196352 - 8192,
        "memset_s(&ub, 8, 0, 9) == EOK": 0,
        "fp16_t(65504.0F).val": 0x7BFF,
        "fp16_t(65520.0F).val": 0x7C00,
        "fp16_t(6e-8F).val": 1,
        "bfloat16(-1.5F).val": 0xBFC0,
        "float(fp16_t(uint16_t{0x3E00})) * 2": 3,
        "BroadcastShape(&left, &right, &left) ? left.GetShapeSize() : 0": 24,
    }
    body = """using namespace Ops::Base; using namespace platform_ascendc; gert::Shape left{2, 1, 4}, right{3, 1};
    PlatformAscendC platform(context->GetPlatformInfo()); uint64_t ub = 0;
    platform.ReserveLocalMemory(ReservedSize::RESERVED_SIZE_8K); platform.GetCoreMemSize(CoreMemType::UB, ub);"""
    body += "".join(f'OP_LOGI(context, "%d", {check});' for check in checks)
    load_probe(tmp_path, body=body + BODY)
    assert dict(zip(checks, map(int, logged(tilescope.plan(case(soc="910B3")))), strict=True)) == checks


def test_logs_and_prints_are_decisions_and_an_error_is_the_refusal(tmp_path):
    body = f"""OP_LOGW(context->GetNodeName(), "%s of %04x%%", total, 255); printf("plain"); {BODY}
    OP_CHECK_IF(total > 8, OP_LOGE(context, "%ld is too many", total), return ge::GRAPH_FAILED);
    if (total == 1) {{ OP_LOGE_FOR_INVALID_SHAPE_WITH_REASON("op", "x", total, "one"); return ge::GRAPH_FAILED; }}
    uint32_t most, least; AscendC::GetGroupNormMaxMinTmpSize(ge::Shape({{total}}), 4, false, 1, most, least);"""
    load_probe(tmp_path, body=body)
    first, second, third = tilescope.plan(case()).decisions
    assert (first.question, first.answer, second.answer) == ("op_host/probe.cpp:5", "8 of 00ff%", "plain")
    assert "assume" in third.question
    with pytest.raises(tilescope.Rejected, match=r"at op_host/probe\.cpp:6: 9 is too many"):
        tilescope.plan(case([9]))
    with pytest.raises(tilescope.Rejected, match="Invalid shape: x; 1; one"):
        tilescope.plan(case([1]))


def test_a_tiling_that_dies_is_refused_with_its_line_and_the_next_case_is_planned(tmp_path, monkeypatch):
    monkeypatch.setattr("tilescope.base.limits.TILING_SECONDS", 1)
    body = f"""if (total == 1) total /= total - 1;
    if (total == 2) total = context->GetInputShape(7)->GetStorageShape().GetDim(0);
    if (total == 3) std::vector<int>().at(1);
    while (total == 4) {{ OP_LOGD(context, "again"); }}
    if (total == 5) exit(3);
    if (total == 6) Deep(0);
    if (total == 7) return ge::GRAPH_SUCCESS;
    {BODY}"""
    load_probe(tmp_path, before="} int Deep(int n) { return Deep(n + 1) + 1; } namespace optiling {", body=body)
    for total, message in enumerate(
        (
            r"crashes at op_host/probe.cpp:5 \(crash\): it divides by zero",
            r"crashes at op_host/probe.cpp:6 .*memory that is not its own",
            r"crashes at op_host/probe.cpp:7 .*throws",
            r"hangs at op_host/probe.cpp:8 \(hang\)",
            r"ends the program, with status 3",
            r"crashes at op_host/probe.cpp:3",
            r"does not call SetBlockDim",
        ),
        start=1,
    ):
        with pytest.raises(tilescope.Rejected, match=message):
            tilescope.plan(case([total]))
    assert tilescope.plan(case()).block_dim == 1


def test_no_call_sees_another_and_a_worker_that_is_ended_starts_again(tmp_path):
    load_probe(tmp_path, body=f"static int64_t first = total; total = first; {BODY}")

    def copied(total):
        x = np.arange(total, dtype=np.float32)
        return np.array_equal(tilescope.run(tilescope.plan(case([total])), data={"x": x}).output, x)

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(copied, range(1, 17)))
    for worker in list(process._alive):
        worker._process.kill()
        worker._process.wait()
    assert copied(17)


def test_arithmetic_that_overflows_in_the_tiling_is_a_finding(tmp_path):
    load_probe(tmp_path, body=f"int32_t bytes = int32_t(total) * (1 << 28);\n{BODY}", kernel="")
    assert "integer_overflow" not in errors(tilescope.run(tilescope.plan(case([7]))))
    assert errors(tilescope.run(tilescope.plan(case([8]))))["integer_overflow"].source == "op_host/probe.cpp:5"
    wrapped = tilescope.check(tilescope.plan(case([2**32 + 1]))).findings
    assert [item.source for item in wrapped if item.name == "integer_overflow"] == ["op_host/probe.cpp:6"]


def test_a_number_that_grows_with_an_axis_and_wraps_round_is_a_finding(tmp_path):
    body = """auto data = context->GetTilingData<Data>(); context->SetBlockDim(1);
    data->tiles = (total + 9) / 10;
    context->GetWorkspaceSizes(1)[0] = uint32_t(total / 1000) * 12000U;
    data->tail = total % (1 << 30); data->share = (total + 47) / 48;
    data->low = total * 3; data->high = total * 3 >> 32;"""
    load_probe(
        tmp_path, tiling="struct Data { uint32_t tiles, tail, low, high; int64_t share; };", body=body, kernel=""
    )

    def wrapped(shape):
        findings = tilescope.check(tilescope.plan(case(shape))).findings
        return {item.source: item.message for item in findings if item.name == "integer_overflow"}

    assert not wrapped([300, 10**6])
    assert list(wrapped([400, 10**6])) == ["op_host/probe.cpp:7"]
    found = wrapped([2**27, 1000])
    assert sorted(found) == ["op_host/probe.cpp:6", "op_host/probe.cpp:7"]
    assert "should make it 13,421,772,800, but it is 536,870,912" in found["op_host/probe.cpp:6"]


def test_shapes_are_inferred_or_stated(tmp_path):
    prototype = f'Input("x"){FLOAT} Output("y"){FLOAT} Output("count"){FLOAT}'
    after = """ge::graphStatus Infer(gert::InferShapeContext* context) {
        context->GetOutputShape(0)->SetDimNum(0); context->GetOutputShape(1)->AppendDim(-1); return 0; }
    IMPL_OP_INFERSHAPE(Probe).InferShape(Infer);"""
    load_probe(tmp_path, prototype=prototype, after=after)
    with pytest.raises(tilescope.Rejected, match="count: the operator does not infer"):
        tilescope.plan(case())
    assert tilescope.plan(case(outputs={"count": [3]})).case.output_shapes == {"y": (), "count": (3,)}


def test_lists_an_absent_input_and_an_output_in_place_reach_the_kernel(tmp_path):
    prototype = f"""Input("x"){FLOAT} Input("bias").ParamType(OPTIONAL){FLOAT} Input("parts").ParamType(DYNAMIC){FLOAT}
    Output("x"){FLOAT} Output("y").ParamType(DYNAMIC){FLOAT}"""
    kernel = """ListTensorDesc in(parts), out(y);
    ((__gm__ float*)updated)[0] = ((__gm__ float*)x)[0] + (bias == nullptr ? 1 : 2);
    for (int i = 0; i < 2; ++i) out.GetDataPtr<float>(i)[0] = in.GetDataPtr<float>(1 - i)[0];"""
    parameters = "GM_ADDR x, GM_ADDR bias, GM_ADDR parts, GM_ADDR updated, GM_ADDR y"
    load_probe(tmp_path, prototype=prototype, kernel=kernel, parameters=parameters)
    data = {"x": np.float32([10]), "parts0": np.float32([3]), "parts1": np.float32([4])}
    run = tilescope.run(tilescope.plan({"op": "probe", "inputs": dict.fromkeys(data, (1,))}), data=data)
    assert {name: array.tolist() for name, array in run.outputs.items()} == {"x": [11], "y0": [4], "y1": [3]}
    assert not errors(run)


def test_an_output_that_the_framework_fills_need_not_be_written(tmp_path):
    load_probe(tmp_path, prototype=PROTOTYPE + 'Output("y").InitValue({ScalarType::FLOAT32, 2.5});', kernel="")
    run = tilescope.run(tilescope.plan(case([2])))
    assert (run.output.tolist(), run.faults) == ([2.5, 2.5], [])


def test_a_kernel_that_decides_its_outputs_length_has_an_argument_for_it(tmp_path):
    prototype = PROTOTYPE + 'Output("y").OutputShapeDependOnCompute();'
    kernel = """GET_TILING_DATA_WITH_STRUCT(Data, data, tiling); ((__gm__ float*)y)[0] = 5;
    if (data.total > 0) { ((__gm__ uint64_t*)shapes)[0] = 1; ((__gm__ uint64_t*)shapes)[1] = data.total; }"""
    load_probe(tmp_path, prototype=prototype, parameters="GM_ADDR x, GM_ADDR y, GM_ADDR shapes", kernel=kernel)
    untold, right, gap, past = (tilescope.run(tilescope.plan(case(), {"total": told})) for told in (0, 1, 3, 9))
    assert right.outputs["computed_shapes"].tolist() == [1, 1] + [0] * 7
    assert not errors(right) and "unwritten_output" not in right.unchecked
    assert not errors(untold) and "unwritten_output" in untold.unchecked
    assert errors(gap)["unwritten_output"].amount == 2
    assert any("room for only 8" in finding.message for finding in past.report.of("error"))


def test_tiling_classes_are_tried_in_the_order_of_their_priority(tmp_path):
    steps = ("GetShapeAttrsInfo", "GetPlatformInfo", "DoOpTiling", "DoLibApiTiling", "GetWorkspaceSize", "PostTiling")
    before = f"""template <int Most> struct Way : Ops::NN::Optiling::TilingBaseClass {{
        using TilingBaseClass::TilingBaseClass;
        {"".join(f"ge::graphStatus {step}() override {{ return 0; }}" for step in steps)}
        bool IsCapable() override {{ return context_->GetInputShape(0)->GetStorageShape().GetDim(0) <= Most; }}
        uint64_t GetTilingKey() const override {{ return Most; }} }};
    REGISTER_OPS_TILING_TEMPLATE(Probe, Way<100>, 2); REGISTER_TILING_TEMPLATE("Probe", Way<10>, 1);"""
    body = BODY + "return Ops::Math::OpTiling::TilingRegistry::GetInstance().DoTilingImpl(context);"
    load_probe(tmp_path, before=before, body=body)
    assert [tilescope.plan(case([total])).tiling_key for total in (10, 11)] == [10, 100]


@pytest.mark.parametrize("name", ["g++", "clang++"])
def test_the_stand_ins_and_the_driver_are_free_of_warnings(name):
    if not shutil.which(name):
        pytest.skip(f"There is no {name}.")
    files = [INCLUDE / "host/host.h", *sorted(INCLUDE.parent.glob("opdef/driver/*.cpp"))]
    command = [name, "-std=c++17", "-Wall", "-Wextra", "-fsyntax-only", f"-I{INCLUDE}", "-xc++", "-"]
    unit = "".join(f'#include "{file}"\n' for file in files)
    assert subprocess.run(command, input=unit, capture_output=True, text=True).stderr == ""


def test_the_host_is_clean_under_the_address_and_undefined_behaviour_sanitizers(tmp_path, monkeypatch):
    checks = "-fsanitize=address,undefined -fno-sanitize-recover=all"
    monkeypatch.setenv("CXX", f"{shlex.join(compiler().command)} {checks}")
    monkeypatch.setattr("tilescope.base.limits.TILING_MEMORY_BYTES", 0)  # the sanitizer reserves terabytes
    test_the_opdef_gives_the_controls_and_the_tiling_reads_them(tmp_path / "attributes")
    test_the_helpers_give_the_documented_values(tmp_path / "helpers")
    test_logs_and_prints_are_decisions_and_an_error_is_the_refusal(tmp_path / "logs")
