import json

import pytest
from cpp_operators import BODY, PROTOTYPE, case, load_probe, probe, write

import tilescope
from tilescope.cli import main
from tilescope.cpp.cases.literals import Literals
from tilescope.model.case import examples

pytestmark = pytest.mark.cpp
WITH_AXES = PROTOTYPE + 'Input("axes").DataTypeList({ge::DT_INT64}).ValueDepend(REQUIRED); Attr("scale").Float();'

TILING_TEST = """
TEST(Probe, refused) {
    gert::TilingContextPara para("Probe", {{{{9}, {9}}, ge::DT_FLOAT, ge::FORMAT_ND}}, {}, &info);
    Execute(para, ge::GRAPH_FAILED);
}
TEST(Probe, taken) {
    int64_t axes[] = {1, 0};
    gert::TilingContextPara para("Probe",
        {{{{4, 6}, {4, 6}}, ge::DT_FLOAT16, ge::FORMAT_ND}, {{{2}, {2}}, ge::DT_INT64, ge::FORMAT_ND, true, axes}},
        {{{{6, 4}, {6, 4}}, ge::DT_FLOAT16, ge::FORMAT_ND}},  // transposed
        {gert::TilingContextPara::OpAttr("scale", AnyValue::CreateFrom<float>(2.5f))}, &info);
}"""
EXAMPLE = """
    const int64_t rows = 4;
    std::vector<int64_t> xShape = {rows, 2 * 3};
    std::vector<int64_t> yShape = {6, 4};
    std::vector<int64_t> axesData = {1, 0};
    CreateAclTensor(xData, xShape, &xAddress, aclDataType::ACL_FLOAT16, &x);
    CreateAclTensor(yData, yShape, &yAddress, aclDataType::ACL_FLOAT16, &y);
    aclIntArray* axes = aclCreateIntArray(axesData.data(), 2);
    aclnnProbeGetWorkspaceSize(x, axes, 2.5, y, &size, &executor);"""


def first_cases():
    return examples(tilescope.operators()["probe"])


@pytest.mark.parametrize(
    ("file", "text", "title"),
    [
        ("tests/ut/op_host/test_tiling.cpp", TILING_TEST, "From a test, tests/ut/op_host/test_tiling.cpp:8"),
        ("examples/call.cpp", EXAMPLE, "From an example, examples/call.cpp:9"),
    ],
)
def test_the_folders_own_files_give_the_case(file, text, title, tmp_path):
    load_probe(tmp_path, prototype=WITH_AXES, files={file: text})
    expected = case(dtype="float16", values={"axes": [1, 0]}, attrs={"scale": 2.5}, outputs={"y": [6, 4]})
    expected["assumed"] = ["y"] if text is TILING_TEST else []  # such a test never runs the kernel
    assert first_cases() == {title: tilescope.Case(**expected | {"inputs": {"x": [4, 6], "axes": [2]}})}


def test_an_opdef_of_nd_takes_the_formats_that_its_tiling_asks_for(tmp_path):
    body = f"""auto format = [&](int i) {{ return context->GetInputDesc(i)->GetStorageFormat(); }};
    if (format(0) != ge::FORMAT_NCHW && format(0) != ge::FORMAT_NHWC) return ge::GRAPH_FAILED;
    if (format(1) != ge::FORMAT_ND) return ge::GRAPH_FAILED; {BODY}"""
    files = {"tests/test_tiling.cpp": TILING_TEST.replace("FLOAT16, ge::FORMAT_ND", "FLOAT16, ge::FORMAT_NHWC")}
    load_probe(tmp_path, prototype=WITH_AXES, body=body, files=files)
    (first,) = first_cases().values()
    assert first.attrs["format"] == "NHWC"
    assert tilescope.plan(first.replace(attrs={"scale": 1, "format": "NCHW"})).block_dim == 1
    with pytest.raises(tilescope.Rejected, match="The tiling refuses"):
        tilescope.plan(first.replace(attrs={"scale": 1}))


def test_a_test_of_which_the_tiling_dies_is_the_first_case_and_a_hunt_tells_of_it(tmp_path):
    files = {"tests/test_tiling.cpp": TILING_TEST}
    load_probe(tmp_path, prototype=WITH_AXES, body="std::vector<int>().at(1);", files=files)
    assert list(first_cases()) == ["From a test, tests/test_tiling.cpp:8"]
    (find,) = tilescope.hunt("probe", tries=3).faults
    assert (find.name, find.finding.source) == ("crash", "op_host/probe.cpp:5")


def test_every_part_of_a_case_can_be_stated_on_the_command_line(tmp_path, capsys):
    prototype = WITH_AXES.replace("{ge::DT_INT64}", "{ge::DT_INT64, ge::DT_INT32}")
    flags = "--shape AXES=2 --values axes=1,0 --tensor-dtype axes=int32 --shape y=6,4 --attr scale=2 --json"
    assert main(["plan", "probe", "4,6", *flags.split(), "--ops", str(probe(tmp_path, prototype=prototype))]) == 0
    stated = json.loads(capsys.readouterr().out)["case"]
    assert stated["inputs"] == {"x": [4, 6], "axes": [2]}
    assert [stated[part] for part in ("values", "dtypes", "outputs")] == [
        {"axes": [1, 0]},
        {"axes": "int32"},
        {"y": [6, 4]},
    ]


def test_a_script_that_makes_data_gives_its_shape(tmp_path):
    script = "x = np.random.uniform(1, 100, [8, 48]).astype(np.float16)"
    load_probe(tmp_path, files={"AclNNInvocation/scripts/gen_data.py": script})
    assert list(first_cases().values()) == [tilescope.Case(**case([8, 48], dtype="float16"))]


def test_otherwise_it_is_a_guess_that_the_tiling_takes_and_says_so(tmp_path):
    body = f"if (context->GetInputShape(0)->GetStorageShape().GetDimNum() != 4) return ge::GRAPH_FAILED; {BODY}"
    load_probe(tmp_path, prototype=WITH_AXES, body=body)
    [(title, guess)] = first_cases().items()
    assert title.startswith("A guess")
    assert tilescope.plan(guess).block_dim == 1


def test_a_guess_has_the_axes_that_a_layout_names(tmp_path):
    load_probe(tmp_path, prototype=PROTOTYPE + 'Attr("data_format").AttrType(OPTIONAL).String("NDHWC");')
    assert len(tilescope.plan("probe").case.inputs["x"]) == 5


def test_python_beside_the_folder_gives_examples_a_definition_and_index_ranges(tmp_path):
    python = """examples = {"Mine": {"inputs": {"x": [50]}}}
definition = lambda case, x: x + 1
within = {"x": lambda case: range(3)}"""
    write(tmp_path, {"Probe.tilescope.py": python})
    load_probe(tmp_path / "Probe")
    run = tilescope.run(tilescope.plan(first_cases()["Mine"]))
    assert run.faults == ["wrong_output"]
    assert set(run.output.tolist()) == {0, 1, 2}


@pytest.mark.parametrize(
    ("expression", "value"),
    [("{1, -2L, 1e-3f}", [1, -2, 0.001]), ("static_cast<int>(n)", 6), ("f(1) + g(2)", None), ("loop", None)],
)
def test_literals(expression, value):
    code = "int n = 5; int n = 2 * 3; int loop = loop;"
    assert Literals(code).value(expression, len(code)) == value
