"""Hunts in C++ operators, whose OpDefs say nothing of how their shapes relate."""

import json
import re
import shlex
import time

import pytest

import tilescope
from tests.cpp_operators import change, load_probe, probe, starter
from tilescope.cli import main
from tilescope.search.hunt import hunter

pytestmark = pytest.mark.cpp
FLOAT = ".ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});"
SMALL = {"seconds": 3600, "max_elements": 2**10, "tries": 40}
POINTERS = "GET_TILING_DATA_WITH_STRUCT(Data, data, tiling); auto in = (__gm__ float*)x, out = (__gm__ float*)y;\n"


@pytest.fixture
def tried(monkeypatch):
    cases, examine = [], hunter.examine
    monkeypatch.setattr(hunter, "examine", lambda case, budget: cases.append(case) or examine(case, budget))
    return cases


def test_equal_shapes_stay_equal_and_a_scalar_stays_one(tmp_path, tried):
    prototype = f'Input("x"){FLOAT} Input("w"){FLOAT} Input("k"){FLOAT} Output("y"){FLOAT}'
    kernel = POINTERS + "for (uint32_t i = 0; i < data.total; ++i) out[i] = in[i] + ((__gm__ float*)w)[i];"
    load_probe(tmp_path, prototype=prototype, parameters="GM_ADDR x, GM_ADDR w, GM_ADDR k, GM_ADDR y", kernel=kernel)
    found = tilescope.hunt("probe", start=[{"inputs": {"x": [4, 4], "w": [4, 4], "k": [1]}}], **SMALL)
    assert not found.faults and "no definition, so its values were not checked" in found.summary
    assert all(case.inputs["w"] == case.inputs["x"] and case.inputs["k"] == (1,) for case in tried)
    assert any(len(set(case.inputs["x"])) == 2 for case in tried)


def test_a_stated_output_and_its_attribute_move_together(tmp_path, tried):
    prototype = f'Input("x"){FLOAT} Output("y"){FLOAT} Attr("depth").AttrType(REQUIRED).Int();'
    body = "context->GetTilingData<Data>()->total = total * *context->GetAttrs()->GetInt(0); context->SetBlockDim(1);"
    kernel = POINTERS + "for (uint32_t i = 0; i < data.total; ++i) out[i] = 1;"
    load_probe(tmp_path, prototype=prototype, body=body, kernel=kernel)
    start = {"inputs": {"x": [6]}, "attrs": {"depth": 5}, "outputs": {"y": [6, 5]}}
    assert not tilescope.hunt("probe", start=[start], **SMALL).faults
    assert all(case.outputs["y"] == (*case.inputs["x"], case.attrs["depth"]) for case in tried)
    assert len({case.attrs["depth"] for case in tried}) > 3

    tried.clear()
    in_ratio = {"inputs": {"x": [3, 2]}, "attrs": {"depth": 5}, "outputs": {"y": [3, 10]}}
    assert not tilescope.hunt("probe", start=[in_ratio], **SMALL).faults
    assert all(case.outputs["y"] == (case.inputs["x"][0], 5 * case.inputs["x"][1]) for case in tried)
    assert len({case.inputs["x"][1] for case in tried}) > 3


def test_a_fault_from_a_made_up_attribute_is_a_doubt(tmp_path):
    prototype = f'Input("x"){FLOAT} Output("y"){FLOAT} Attr("step").AttrType(OPTIONAL).Int(1);'
    body = "context->GetTilingData<Data>()->total = total + (*context->GetAttrs()->GetInt(0) > 4); context->SetBlockDim(1);"  # noqa: E501
    load_probe(
        tmp_path,
        prototype=prototype,
        body=body,
        kernel=POINTERS + "for (uint32_t i = 0; i < data.total; ++i) out[i] = 1;",
    )
    found = tilescope.hunt("probe", start=[{"inputs": {"x": [9]}}], **SMALL)
    (doubt,) = found.doubts
    assert (doubt.name, doubt.case.inputs["x"], found.status) == ("write_out_of_bounds", (1,), 3)
    assert f"--attr step={doubt.case.attrs['step']}" in doubt.to_dict()["finding"]["message"]
    assert tilescope.hunt("probe", start=[{"inputs": {"x": [9]}}], attrs={"step": 1}, **SMALL).status == 0


def test_a_fault_from_made_up_indices_says_so_in_a_run(tmp_path):
    whole = FLOAT.replace("DT_FLOAT", "DT_INT32")
    kernel = POINTERS + "for (int i = 0; i < 4; ++i) out[i] = in[((__gm__ int32_t*)at)[i] * 2];\nout[4] = 0;"
    prototype = f'Input("x"){FLOAT} Input("at"){whole} Output("y"){FLOAT}'
    load_probe(tmp_path, prototype=prototype, parameters="GM_ADDR x, GM_ADDR at, GM_ADDR y", kernel=kernel)
    case = {"op": "probe", "inputs": {"x": [4], "at": [4]}}

    def said(**data):
        return {
            one.name: one.severity == "doubt" and "made-up values of at" in one.message
            for one in tilescope.run(case, data).findings
            if one.accuses
        }

    assert said() == said(x=[1, 2, 3, 4]) == {"read_out_of_bounds": True, "write_out_of_bounds": False}
    assert said(at=[0, 1, 2, 9]) == {"read_out_of_bounds": False, "write_out_of_bounds": False}


def test_finds_a_32_bit_size_by_default(tmp_path):
    folder = starter(tmp_path)
    change(folder / "op_host/add_custom.cpp", "const uint64_t total =", "const uint32_t total =")
    tilescope.load_operators(folder)
    found = tilescope.hunt("add_custom", start=[{"inputs": {"x": [8, 64]}}], dtype="float32", tries=25, seconds=3600)
    (fault,) = found.faults
    assert fault.name == "integer_overflow" and fault.minimal and 2**32 <= fault.case.sizes["x"] <= 2**32 + 64


def test_a_folder_has_a_row_for_each_operator(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    short = POINTERS + "for (uint32_t i = 0; i < data.total / 8 * 8; ++i) out[i] = in[i];"
    prototype = f'Input("x"){FLOAT} Output("y"){FLOAT}'
    probe(tmp_path / "all/cube", op_type="Cube", kernel="SparseMatmulType<> a;")
    probe(tmp_path / "all/sound", op_type="Sound", prototype=prototype)
    call = ["hunt", "--ops", "all", "--tries", "15", "--max-elements", "1000", "--seconds", "3600"]
    assert main(call) == 3
    assert "2 operators: 0 with faults, 1 with none found and 1 not checked." in capsys.readouterr().out

    probe(tmp_path / "all/slip", op_type="Slip", body="int x = ;")
    assert main(call) == 2
    assert re.search(r"^slip +does not build", capsys.readouterr().out, re.M)

    probe(tmp_path / "all/tail", op_type="Tail", prototype=prototype, kernel=short)
    assert main(call) == 1
    text = capsys.readouterr().out
    assert re.search(r"^all/tail/op_kernel/probe.cpp:4: error: unwritten_output: ", text, re.M)
    assert re.search(r"^tail +faults +15 +unwritten_output +float32 x=\[1,1\]", text, re.M)
    assert re.search(r"^cube +unsupported +0 +Tilescope lacks sparse matmuls", text, re.M)
    assert main(shlex.split(next(line for line in text.splitlines() if "tilescope run" in line))[1:]) == 1
    capsys.readouterr()

    assert main([*call, "--json"]) == 1
    (tmp_path / "finds.jsonl").write_text(lines := capsys.readouterr().out)
    statuses = {
        record["operator"]: record["status"] for record in map(json.loads, lines.splitlines()) if "status" in record
    }
    assert statuses == {"cube": "unsupported", "slip": "does not build", "sound": "no fault found", "tail": "faults"}
    assert main(["run", "--cases", "finds.jsonl", "--ops", "all"]) == 1
    assert "rejected" not in capsys.readouterr().out


def test_a_tiling_that_crashes_is_a_fault(tmp_path):
    load_probe(
        tmp_path, body="context->GetTilingData<Data>()->total = total; context->SetBlockDim(8 / (total / 8) + 1);"
    )
    found = tilescope.hunt("probe", start=[{"inputs": {"x": [64]}}], dtype="float32", **SMALL)
    crash = next(find for find in found.faults if find.name == "crash")
    assert (crash.case.inputs["x"], crash.finding.source) == ((1,), "op_host/probe.cpp:5")


def test_a_raw_store_is_placed_in_the_operators_own_file(tmp_path):
    load_probe(tmp_path, kernel=POINTERS + "for (uint32_t i = 0; i <= data.total; ++i) out[i] = 1;")
    found = tilescope.hunt("probe", start=[{"inputs": {"x": [8]}}], dtype="float32", tries=1)
    assert [find.finding.source for find in found.faults] == ["op_kernel/probe.cpp:6"]


def test_finds_a_32_bit_offset_in_the_kernel_though_few_blocks_are_run(tmp_path):
    folder = starter(tmp_path)
    change(folder / "op_kernel/add_custom.cpp", "const uint64_t start =", "const uint32_t start =")
    change(folder / "op_host/add_custom.cpp", "MOST_TILE_BYTES = 8192", "MOST_TILE_BYTES = 32000")
    tilescope.load_operators(folder)
    found = tilescope.hunt("add_custom", start=[{"inputs": {"x": [4096]}}], dtype="float16", tries=25, seconds=3600)
    (fault,) = found.faults
    assert fault.name == "integer_overflow" and fault.finding.source.startswith("op_kernel/add_custom.cpp:")
    assert fault.case.sizes["x"] > 2**32 and "only some of the blocks were run" in found.summary
    assert found.tried.unreached == [] and "static variable" not in found.summary  # following lines changes no global


CALL = """std::vector<int64_t> xShape = {4, 2}; std::vector<int64_t> wShape = {1}; std::vector<int64_t> yShape = {4, 2};
CreateAclTensor(xData, xShape, &xAddress, aclDataType::ACL_FLOAT, &x);
CreateAclTensor(wData, wShape, &wAddress, aclDataType::ACL_FLOAT, &w);
CreateAclTensor(yData, yShape, &yAddress, aclDataType::ACL_FLOAT, &y);
aclnnProbeGetWorkspaceSize(x, w, y, &size, &executor);"""


def test_an_argument_that_the_call_must_have_broadcast_is_no_fault(tmp_path):
    load_probe(
        tmp_path,
        prototype=f'Input("x"){FLOAT} Input("w"){FLOAT} Output("y"){FLOAT}',
        parameters="GM_ADDR x, GM_ADDR w, GM_ADDR y",
        kernel=POINTERS + "for (uint32_t i = 0; i < data.total; ++i) out[i] = in[i] + ((__gm__ float*)w)[i];",
        files={"examples/call.cpp": CALL},
    )
    (example,) = tilescope.operators()["probe"].examples.values()
    assert tuple(example["inputs"]["w"]) == (4, 2)
    assert not tilescope.hunt("probe", **SMALL).faults
    assert tilescope.hunt("probe", start=[{"inputs": {"x": [4, 2], "w": [1]}}], **SMALL).faults


def test_an_argument_that_the_kernel_takes_as_one_number_stays_one(tmp_path):
    load_probe(
        tmp_path,
        prototype=f'Input("x"){FLOAT} Input("w"){FLOAT} Output("y"){FLOAT}',
        parameters="GM_ADDR x, GM_ADDR w, GM_ADDR y",
        kernel=POINTERS + "for (uint32_t i = 0; i < data.total; ++i) out[i] = in[i] + *(__gm__ float*)w;",
        files={"examples/call.cpp": CALL},
    )
    (example,) = tilescope.operators()["probe"].examples.values()
    assert example["inputs"]["w"] == [1]


def test_a_blocks_share_is_not_taken_for_a_wrapped_size(tmp_path):
    body = """int64_t blocks = total > 1 << 20 ? 48 : 1;
    context->GetTilingData<Data>()->total = (total + blocks - 1) / blocks; context->SetBlockDim(blocks);"""
    load_probe(tmp_path, body=body, kernel="")
    found = tilescope.hunt("probe", start=[{"inputs": {"x": [1]}}], dtype="float32", tries=25, seconds=3600)
    assert found.largest > 2**32 and [find.name for find in found.faults] == ["unwritten_output"]


def test_a_reduced_axis_stays_reduced_after_the_input_has_had_the_outputs_shape(tmp_path, tried):
    body = "context->GetTilingData<Data>()->total = context->GetInputShape(0)->GetStorageShape().GetDim(0);"
    kernel = POINTERS + "for (uint32_t i = 0; i < data.total; ++i) out[i] = 1;"
    load_probe(tmp_path, body=body + "context->SetBlockDim(1);", kernel=kernel)
    start = {"inputs": {"x": [6, 8]}, "outputs": {"y": [6, 1]}}
    assert not tilescope.hunt("probe", start=[start], dtype="float32", **SMALL | {"tries": 80}).faults
    assert any(case.inputs["x"][1] == 1 for case in tried)
    assert all(case.outputs["y"] == (case.inputs["x"][0], 1) for case in tried)


def test_the_inferred_shape_is_tried_beside_the_one_that_an_example_states(tmp_path):
    doubling = """static ge::graphStatus Infer(gert::InferShapeContext* context) {
    gert::Shape& y = *context->GetOutputShape(0); y = *context->GetInputShape(0); y.SetDim(0, 2 * y.GetDim(0));
    return ge::GRAPH_SUCCESS; }"""
    load_probe(
        tmp_path,
        before=doubling,
        prototype=f'Input("x"){FLOAT} Input("w"){FLOAT} Output("y"){FLOAT} SetInferShape(optiling::Infer);',
        parameters="GM_ADDR x, GM_ADDR w, GM_ADDR y",
        files={"examples/call.cpp": CALL},
    )
    (fault,) = tilescope.hunt("probe", **SMALL).faults
    assert fault.name == "unwritten_output" and not fault.case.outputs


def test_a_list_of_axes_is_not_broadcast_into_an_output_that_is_not_inferred(tmp_path):
    load_probe(tmp_path, prototype=f'Input("x"){FLOAT} Input("perm"){FLOAT} Output("y"){FLOAT}')
    case = tilescope.Case("probe", inputs={"x": [3, 9, 1], "perm": [3]}, values={"perm": [1, 0, 2]})
    assert case.sizes["y"] == 27


def test_a_definition_that_keeps_a_state_is_never_called_twice_at_once(tmp_path):
    kept = {}

    def copy(x):
        kept["x"] = x
        time.sleep(0.002)  # so that another thread would get its turn
        return kept["x"]

    kernel = POINTERS + "for (uint32_t i = 0; i < data.total; ++i) out[i] = in[i];"
    tilescope.load_operators(probe(tmp_path / "probe", kernel=kernel), definition=copy)
    found = tilescope.hunt("probe", dtype="float32", **SMALL | {"tries": 12})
    assert (found.status, found.tries) == (0, 12)
