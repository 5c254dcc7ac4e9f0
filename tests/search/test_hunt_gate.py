"""What a hunt must do to gate CI: vary what it may, say what it did not reach, and pass only what it checked."""

import json
import re

import pytest

import tilescope
from tests.cpp_operators import load_probe, probe, write
from tilescope.cli import main
from tilescope.search.hunt import hunter

pytestmark = pytest.mark.cpp
FLOAT = ".ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});"
UNARY = f'Input("x"){FLOAT} Output("y"){FLOAT}'
BINARY = {
    "prototype": f'Input("x"){FLOAT} Input("w"){FLOAT} Output("y"){FLOAT}',
    "parameters": "GM_ADDR x, GM_ADDR w, GM_ADDR y",
}
SMALL = {"seconds": 3600, "max_elements": 2**10, "tries": 15}
POINTERS = "GET_TILING_DATA_WITH_STRUCT(Data, data, tiling); auto in = (__gm__ float*)x, out = (__gm__ float*)y;\n"
PLUS = POINTERS + "for (uint32_t i = 0; i < data.total; ++i) out[i] = in[i] + ((__gm__ float*)w)[i];"


@pytest.fixture
def tried(monkeypatch):
    cases, examine = [], hunter.examine
    monkeypatch.setattr(hunter, "examine", lambda case, budget: cases.append(case) or examine(case, budget))
    return cases


def test_small_cases_and_every_dtype_come_first_and_lines_that_none_reaches_are_told(tmp_path):
    head = """template <int n> __aicore__ void Unbuilt(__gm__ float* out) {
        out[n] = 0;
    }
    constexpr int Twice(int n) { return 2 * n; }
    """
    kernel = """GET_TILING_DATA_WITH_STRUCT(Data, data, tiling); constexpr int kMany = Twice(5000);
    if (data.total > kMany) {
        data.total += 1;
        data.total -= 1;
    }
    if constexpr (sizeof(DTYPE_X) == 2) {
        data.total *= 1;
    }
    for (uint64_t i = 0; i < data.total; ++i) ((__gm__ DTYPE_Y*)y)[i] = ((__gm__ DTYPE_X*)x)[i];"""
    load_probe(tmp_path, head=head, kernel=kernel)
    found = tilescope.hunt("probe", tries=2, seconds=3600)
    assert found.status == 0 and found.tried.dtypes == {"float32": 1, "float16": 1} and found.largest <= 1000
    assert dict(found.tried.rows())["lines not reached"] == "op_kernel/probe.cpp:5, 11-12"
    assert tilescope.hunt("probe", tries=1, seconds=3600).status == 3

    found = tilescope.hunt("probe", start=[{"inputs": {"x": [10_001]}}], dtype="float32", tries=1)
    assert [*map(str, found.tried.unreached)] == ["op_kernel/probe.cpp:5", "op_kernel/probe.cpp:15"]


def test_a_definition_opens_broadcasts_and_ranks(tmp_path, capsys):
    call = ["hunt", "probe", "--ops", str(probe(tmp_path, kernel=PLUS, **BINARY)), "--tries", "20", "--seconds", "3600"]
    assert main([*call, "--max-elements", "500"]) == 0
    assert "No broadcast was tried" in capsys.readouterr().out

    write(tmp_path, {"same.py": "def plus(x, w):\n    assert x.shape == w.shape\n    return x + w"})
    assert main([*call, "--max-elements", "500", "--definition", f"{tmp_path}/same.py:plus"]) == 0
    table = capsys.readouterr().out
    assert re.search("broadcasts +none", table) and all(f" {rank} (" in table for rank in range(1, 6))

    assert main([*call, "--max-elements", "500", "--definition", "numpy.add"]) == 1
    assert "FAULT read_out_of_bounds" in (text := capsys.readouterr().out) and "w=[1,n] (" in text


def test_a_definition_decides_which_attributes_are_legal(tmp_path):
    prototype = UNARY + 'Attr("mode").AttrType(OPTIONAL).Int(1);'
    body = "*context->GetTilingData<Data>() = {uint32_t(total), int(*context->GetAttrs()->GetInt(0))}; context->SetBlockDim(1);"  # noqa: E501
    kernel = POINTERS + "for (uint32_t i = 0; i < data.total; ++i) out[i] = in[i] * (data.mode == 1 ? 1 : 2);"
    folder = probe(
        tmp_path, "struct Data { uint32_t total; int mode; };", prototype=prototype, body=body, kernel=kernel
    )
    for most, wrong in ((2, []), (3, [3])):
        write(tmp_path, {f"ref{most}.py": f"def scale(x, mode):\n    assert 1 <= mode <= {most}\n    return x * mode"})
        tilescope.load_operators(folder, definition=f"{tmp_path}/ref{most}.py:scale")
        found = tilescope.hunt("probe", seconds=3600, max_elements=64, tries=6)
        assert [find.case.attrs["mode"] for find in found.faults] == wrong and not found.doubts


def test_a_stated_output_keeps_its_difference_or_ratio(tmp_path, tried):
    kernel = POINTERS + "for (uint32_t i = 0; i < LENGTH; ++i) out[i] = in[(data.total + 63) / 64 * 64 - 1];"
    folder = probe(tmp_path, prototype=UNARY, kernel=kernel)
    for length, shape, right in (("data.total - 16", 112, lambda n: n - 16), ("data.total / 4", 32, lambda n: n / 4)):
        tilescope.load_operators(folder, defines=[f"LENGTH={length}"])
        tried.clear()
        found = tilescope.hunt("probe", start=[{"inputs": {"x": [128]}, "outputs": {"y": [shape]}}], **SMALL)
        assert [find.name for find in found.faults] == ["read_out_of_bounds"] and not found.doubts
        assert all(case.outputs["y"] == (right(*case.inputs["x"]),) for case in tried)


def test_a_hunt_that_can_vary_no_size_is_no_pass(tmp_path):
    load_probe(tmp_path, prototype=UNARY, kernel=POINTERS + "for (int i = 0; i * i < data.total; ++i) out[i] = in[i];")
    found = tilescope.hunt("probe", start=[{"inputs": {"x": [49]}, "outputs": {"y": [7]}}], **SMALL)
    assert found.status == 3 and not found.faults and "No size was varied" in found.summary


def test_an_input_with_stated_values_moves_with_the_others(tmp_path, tried):
    load_probe(tmp_path, kernel=PLUS, **BINARY)
    start = {"inputs": {"x": [8], "w": [8]}, "values": {"w": [1, 0, 0, 1, 1, 1, 0, 1]}}
    assert tilescope.hunt("probe", start=[start], **SMALL).status == 0
    assert all(case.inputs["x"] == case.inputs["w"] for case in tried) and len(tried) == 15


def test_sarif_has_each_fault_at_its_line_and_comments_silence_it(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    head = "__aicore__ void Put(__gm__ float* at) { *at = 1; }\n"
    kernel = POINTERS + "for (uint32_t i = 0; i <= data.total; ++i) Put(out + i); // COMMENT"
    probe(tmp_path / "my ops", prototype=UNARY, head=head, kernel=kernel)
    for call in (["hunt", "--tries", "3"], ["hunt", "probe", "--tries", "3"], ["run", "probe", "8"]):
        assert main([*call, "--ops", "my ops", "--sarif", "out.sarif"]) == 1
        (run,) = json.loads((tmp_path / "out.sarif").read_text())["runs"]
        (result,) = (one for one in run["results"] if one["level"] == "error")
        places = [frame["location"]["physicalLocation"] for frame in result["stacks"][0]["frames"]]
        assert result["ruleId"] == run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == "write_out_of_bounds"
        assert [place["region"]["startLine"] for place in places] == [4, 7]
        assert places[0]["artifactLocation"]["uri"] == "my%20ops/op_kernel/probe.cpp"
    assert main(["run", "probe", "8", "--ops", "my ops", "--sarif", "my ops/op_kernel/data.h"]) == 2

    hunt = ["hunt", "probe", "--ops", "my ops", "--tries", "3"]
    assert main([*hunt, "--ignore", "write_out_of_bounds"]) == 0
    assert "1 finding silenced" in capsys.readouterr().out
    probe(
        tmp_path / "my ops",
        prototype=UNARY,
        head=head,
        kernel=kernel.replace("COMMENT", "tilescope: ignore[write_out_of_bounds]"),
    )
    assert main(hunt) == 0
