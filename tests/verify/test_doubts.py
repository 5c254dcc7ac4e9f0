"""An error needs premises that are stated or derived. One that needs an assumption is a doubt, which asks."""

import json
import shlex

import numpy as np
import pytest

import tilescope
from tests.cpp_operators import probe
from tilescope.cli import main
from tilescope.formats import links
from tilescope.formats.drafts import Draft
from tilescope.model.premises import Subject

pytestmark = pytest.mark.cpp
FLOAT = ".ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});"
STUB = """static ge::graphStatus Infer(gert::InferShapeContext* context) {
    *context->GetOutputShape(0) = *context->GetInputShape(0); return ge::GRAPH_SUCCESS; }"""
BODY = """auto& data = *context->GetTilingData<Data>(); auto shape = context->GetInputShape(0)->GetStorageShape();
data = {(uint32_t)total, (uint32_t)context->GetInputShape(1)->GetStorageShape().GetShapeSize(),
    (uint32_t)shape.GetDim(shape.GetDimNum() - 1), (uint32_t)*context->GetAttrs()->GetInt(0),
    *context->GetAttrs()->GetBool(1)};
context->SetBlockDim(1);"""
FORMS = {
    "copy": "EACH(data.total) out[i] = in[i];",
    "sum": "float sum = 0; EACH(data.total) sum += in[i]; out[0] = sum;",
    "sum_of_blocks": "float sum = 0; EACH(data.total / 8 * 8) sum += in[i]; out[0] = sum;",
    "row_sums": "EACH(data.total / data.row) { float sum = 0; for (uint32_t k = 0; k < data.row; ++k)"
    " sum += in[i * data.row + k]; out[i] = sum; }",
    "spread": "EACH(data.other) out[i] = in[i % data.total] + second[i];",
    "lost_tail": "float sum = 0; EACH(data.total) sum += in[i]; EACH(data.total / 8 * 8) out[i] = sum;",
    "overrun": "EACH(data.total + 1) out[i] = 1;",
    "add": "EACH(data.total) out[i] = in[i] + second[i];",
    "gather": "EACH(data.other) out[i] = in[(int)second[i]];",
    "scatter": "EACH(data.other) out[(int)second[i]] = in[0];",
    "accumulate": "EACH(data.total / 2) out[2 * i] += in[i];",
    "two_passes": "EACH(data.total - 1) out[i] = in[i]; EACH(data.total - 1) out[i] *= 2;",
    "switched": "if (data.keep) EACH(data.total) out[i] = in[i];",
    "no_else": "EACH(data.total) if (in[i] > 0) out[i] = in[i];",
    "sample": "EACH(data.total) out[i] = in[(int)(second[i] * 100)];",
    "branch": "EACH(data.total) out[i] = second[i] > 0 ? in[i + 1] : 0;",
    "sized": "EACH(second[0] * second[1]) out[i] = in[i];",
    "points": "EACH(data.total / data.row * 3) out[i] = in[i];",
    "first_tile": "EACH(data.total) if (i % data.row < 4) out[i] = in[i];",
    "whole_tiles": "EACH(data.total / data.row * ((data.row + 3) / 4 * 4)) out[i] = in[i];",
    "fixed_total": "EACH(96) out[i] = in[i];",
    "pairs": "float sum = 0; EACH(data.total) sum += in[i]; auto n = data.total / data.row;"
    " EACH(n * (n - 1) / 2) out[i] = sum;",
    "short_column_sums": "float sum = 0; EACH(data.total - 8) sum += in[i]; EACH(data.row - 8) out[i] = sum;",
    "no_offset": "EACH(data.total) out[i % 64] = in[i];",
    "borders": "EACH(data.total) out[i] = in[i] + second[i / data.row + 1];",
}
KERNEL = "\n".join(
    [
        "GET_TILING_DATA_WITH_STRUCT(Data, data, tiling); auto in = (__gm__ float*)x, out = (__gm__ float*)y;",
        "auto second = (__gm__ DTYPE_W*)w;",
        "#define EACH(n) for (uint32_t i = 0; i < (n); ++i)",
        *(f"if (data.form == {number}) {{ {code} }}" for number, code in enumerate(FORMS.values())),
    ]
)


def folder_of(parent, name, second, infers=True, **more):
    prototype = f"""Input("x"){FLOAT} Input("w"){FLOAT.replace("FLOAT", second)} Output("y"){FLOAT}
        Attr("form").AttrType(OPTIONAL).Int(0); Attr("keep").AttrType(OPTIONAL).Bool(false);"""
    return probe(
        parent / name,
        tiling="struct Data { uint32_t total, other, row, form, keep; };",
        op_type=name.title(),
        before=STUB,
        body=BODY,
        prototype=prototype + "SetInferShape(optiling::Infer);" * infers,
        parameters="GM_ADDR x, GM_ADDR w, GM_ADDR y",
        kernel=KERNEL,
        **more,
    )


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    parent = tmp_path_factory.mktemp("doubts")
    folder_of(parent, "floats", "FLOAT")
    folder_of(parent, "indexed", "INT32", infers=False)
    return parent


@pytest.fixture(autouse=True)
def loaded(folders):
    tilescope.load_operators(folders)


def report_of(op, form, x=None, w=None, data=None, **parts):
    inputs = {name: shape for name, shape in (("x", x), ("w", w)) if shape}
    attrs = {"form": list(FORMS).index(form)} | parts.pop("attrs", {})
    return tilescope.run({"op": op, "inputs": inputs, "attrs": attrs, **parts}, data).report


def asked(report):
    """The one premise of a report that has only doubts, and its flags."""
    assert not report.of("error") and report.status == 3
    (premise,) = {doubt.assumptions[0] for doubt in report.of("doubt")}
    assert all(doubt.message.count("?") == 1 for doubt in report.of("doubt"))
    return premise.subject, " ".join(answer.flag for answer in premise.answers)


@pytest.mark.parametrize(
    "form, x, w, shape",
    [("sum", [7, 9], None, "1"), ("row_sums", [24, 40], None, "24"), ("spread", [1, 8], [40, 8], "40,8")],
)
def test_a_copied_shape_is_doubted_where_the_stores_fit_another(form, x, w, shape):
    assert asked(report_of("floats", form, x, w)) == (Subject.OUTPUT_SHAPE, f"--shape y={shape}")
    assert report_of("floats", form, x, w, outputs={"y": shape}).status == 0
    assert report_of("floats", form, x, w, outputs={"y": x}).status == 1


def test_what_the_first_case_shows_of_infer_shape_holds_for_an_odd_one():
    assert asked(report_of("floats", "sum_of_blocks", [13])) == (Subject.OUTPUT_SHAPE, "--shape y=SHAPE")


@pytest.mark.parametrize(("form", "x"), [("pairs", None), ("pairs", [9, 2]), ("short_column_sums", None)])
def test_a_copied_shape_is_doubted_where_the_stores_follow_only_some_axes(form, x):
    assert asked(report_of("floats", form, x)) == (Subject.OUTPUT_SHAPE, "--shape y=SHAPE")


@pytest.mark.parametrize("x", [[1], [9], [15], [2, 7], [1003]])
def test_a_lost_tail_stays_an_error_though_one_block_or_row_is_all_that_is_written(x):
    assert "unwritten_output" in report_of("floats", "lost_tail", x).faults


@pytest.mark.parametrize(
    "form, fault",
    [
        ("overrun", "write_out_of_bounds"),
        ("two_passes", "unwritten_output"),
        ("no_else", "unwritten_output"),
        ("first_tile", "unwritten_output"),
        ("no_offset", "unwritten_output"),
        ("fixed_total", "unwritten_output"),
        ("branch", "read_out_of_bounds"),
    ],
)
def test_inputs_of_one_shape_and_dtype_are_no_guess(form, fault):
    report = report_of("floats", form)
    assert fault in report.faults and not report.of("doubt")


def hunted(form, x=None):
    start = [{"inputs": {"x": x, "w": x}}] if x else []
    attrs = {"form": list(FORMS).index(form), "keep": False}
    return tilescope.hunt("floats", start=start, attrs=attrs, tries=15, max_elements=2**9, seconds=3600)


def test_the_first_guess_is_doubted_where_the_kernel_has_a_length_built_in():
    assert asked(report_of("floats", "points")) == (Subject.CASE, "--shape x=128,3 --shape w=128,3")
    assert report_of("floats", "points", [128, 3]).status == 0
    assert "unwritten_output" in report_of("floats", "points", [128, 4]).faults
    assert hunted("points").status == 3


def test_a_hunt_doubts_other_lengths_of_such_an_axis_and_then_varies_the_rest():
    found = hunted("points", [10, 3])
    assert found.status == 3 and found.doubts and found.tries == 15
    assert all("fits only a length of 3 on x[1]" in doubt.message and doubt.count < 7 for doubt in found.doubts)
    assert tilescope.run(found.doubts[0].case).report.status == 3


@pytest.mark.parametrize(
    "form, x", [("first_tile", [10, 4]), ("whole_tiles", [10, 4]), ("fixed_total", [32, 3]), ("lost_tail", [10, 8])]
)
def test_a_hunt_keeps_a_lost_tail_or_an_overrun_an_error(form, x):
    assert not report_of("floats", form, x).faults and hunted(form, x).faults


def test_a_hunt_doubts_the_guessed_shape_of_an_input_that_is_read_unlike_the_others():
    found = hunted("borders")
    assert not found.faults and {doubt.case.assumed for doubt in found.doubts} == {("w",)}
    assert hunted("borders", [3, 2]).faults


def test_a_shape_that_nothing_infers_is_assumed():
    assert asked(report_of("indexed", "gather", [90], [12])) == (Subject.OUTPUT_SHAPE, "--shape y=12")
    assert report_of("indexed", "gather", [90], [12], outputs={"y": [12]}).status == 0
    assert "unwritten_output" in report_of("indexed", "gather", [90], [12], outputs={"y": [13]}).faults


def test_a_guessed_case_is_doubted_until_it_is_stated(folders, capsys):
    call = ["run", "indexed", "--ops", str(folders), "--attr", f"form={list(FORMS).index('sized')}"]
    assert asked(report_of("indexed", "sized")) == (Subject.CASE, "--values w=VALUES")
    assert asked(report_of("indexed", "sized", [4, 4]))[0] == Subject.CASE  # w only follows the guess
    assert main(call) == 3
    assert main([*call, *shlex.split("--values w=128,128 --shape y=128,128")]) == 0
    assert main([*call, *shlex.split("--values w=128,129 --shape y=128,128")]) == 1
    assert "guessed w" in capsys.readouterr().out


def test_links_records_and_changes_keep_what_is_assumed():
    case = tilescope.plan("indexed").case
    assert case.assumed == ("w",) == case.replace(inputs={"x": [5], "w": [5]}).assumed
    case = case.replace(initial={"y": "x"})
    assert links.from_link(tilescope.link(case))[0] == case == tilescope.Case.from_dict(case.to_dict())
    draft = Draft.of(links.to_params(case))
    assert links.from_params(draft.with_values({"x": "9"}).params)[0].assumed == ("w",)
    assert links.from_params(draft.with_values({"w": "2"}).params)[0].assumed == ()


@pytest.mark.parametrize(
    "op, form, evidence",
    [("indexed", "scatter", "through indices"), ("floats", "accumulate", "reads y"), ("floats", "switched", "keep=")],
)
def test_a_gap_is_doubted_on_evidence(op, form, evidence):
    case = {"x": [64], "w": [4], "outputs": {"y": [64]}}
    report = report_of(op, form, **case)
    assert asked(report) == (Subject.OUTPUT_CONTENTS, "--initial y=0") and evidence in report.findings[0].message
    assert report_of(op, form, **case, initial={"y": 0}).status == 0
    assert "unwritten_output" in report_of(op, form, **case, initial={"y": "none"}).faults


def test_an_output_may_start_as_an_input():
    case = {"op": "indexed", "attrs": {"form": list(FORMS).index("scatter")}, "initial": {"y": "x"}}
    run = tilescope.run(case, {"x": np.arange(5, 9, dtype=np.float32), "w": np.array([2], np.int32)})
    assert run.output.tolist() == [5, 6, 5, 8]
    with pytest.raises(tilescope.Rejected, match="cannot start as w"):
        tilescope.plan(case | {"inputs": {"x": [4], "w": [1]}, "initial": {"y": "w"}})


def test_made_up_coordinates_are_doubted_and_real_ones_are_not():
    assert asked(report_of("floats", "sample", [20])) == (Subject.INPUT_VALUES, "--values w=VALUES")
    assert "read_out_of_bounds" in report_of("floats", "sample", [20], data={"w": [0.5] * 20}).faults


def test_only_a_wrapper_makes_a_short_input_a_doubt(tmp_path):
    assert report_of("floats", "add", [4, 8], [1, 8]).faults == ["read_out_of_bounds"]
    tilescope.load_operators(folder_of(tmp_path, "floats", "FLOAT", files={"op_api/aclnn_floats.cpp": ""}))
    assert asked(report_of("floats", "add", [4, 8], [1, 8])) == (Subject.WRAPPER, "--shape w=4,8")
    assert report_of("floats", "overrun", [4, 8], [1, 8]).status == 1


def test_a_sweep_and_a_survey_doubt_as_a_run_does():
    case = {"op": "floats", "inputs": {"x": [7, 9]}, "attrs": {"form": list(FORMS).index("sum")}}
    assert tilescope.survey(json.dumps(case).encode()).status == 3
    swept = tilescope.sweep(case, {"x[0]": "2..4"}, detail="faults")
    assert "3 in doubt" in swept.summary and not any(point.faults for point in swept.points)
    assert "--shape y=1" in swept.points[0].doubts["unwritten_output"]


@pytest.mark.parametrize("body", ["return ge::GRAPH_FAILED;", "context->SetBlockDim(1 / (total == 7));"])
def test_a_tiling_that_fails_on_every_guess_asks_for_a_case(body, tmp_path, capsys):
    call = ["run", "probe", "--ops", str(probe(tmp_path, body=body))]
    assert main(call) == 3 and "Answer with --shape x=" in capsys.readouterr().out
    assert main([*call, "--shape", "x=128,128"]) == 1
    assert not tilescope.sweep(tilescope.Case("probe", inputs={"x": [2]}).assuming("x"), {"x": "2..3"}).points[0].faults
