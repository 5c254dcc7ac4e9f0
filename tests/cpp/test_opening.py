"""Finding operators, refusing them by name, and telling Tilescope's gaps from their own mistakes."""

import shutil

import numpy as np
import pytest
from cpp_operators import BODY, case, change, errors, load_probe, probe, starter, write

import tilescope
from tilescope.base.errors import Lacking, OperatorError
from tilescope.cli import main
from tilescope.cpp.build import toolchain
from tilescope.cpp.build.includes import Includes
from tilescope.cpp.opdef.folders import Folder
from tilescope.model import registry
from tilescope.model.saves import any_saved

pytestmark = pytest.mark.cpp
ADD = {"op": "add_custom", "inputs": {"x": [3, 1001]}}


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_the_starter_adds_and_its_folder_is_left_as_it_was(compiler, tmp_path, monkeypatch):
    if not shutil.which(compiler):
        pytest.skip(f"There is no {compiler}.")
    monkeypatch.setenv("CXX", compiler)
    folder = starter(tmp_path, "AddCustom")
    before = sorted(tmp_path.rglob("*"))
    assert tilescope.load_operators(folder) == ["add_custom"]
    x, y = np.random.default_rng(0).normal(size=(2, 3, 1001)).astype(np.float16)
    run = tilescope.run(tilescope.plan(ADD | {"dtype": "float16"}), data={"x": x, "y": y})
    assert np.array_equal(run.outputs["z"], x + y)
    assert not errors(run)
    assert sorted(tmp_path.rglob("*")) == before


def test_a_save_rebuilds_even_after_one_that_does_not_compile(tmp_path):
    folder = starter(tmp_path)
    tilescope.load_operators(folder)
    assert tilescope.plan(ADD).tiling["tileLength"] == 2048
    assert not any_saved(registry.watched("add_custom"))
    change(folder / "op_host/add_custom.cpp", "8192;", "4096")
    assert any_saved(registry.watched("add_custom"))
    with pytest.raises(OperatorError, match=r"add_custom\.cpp:1\d:\d+: error: expected"):
        tilescope.plan(ADD)
    change(folder / "op_host/add_custom.cpp", "4096", "4096;")
    assert tilescope.plan(ADD).tiling["tileLength"] == 1024
    change(folder / "op_kernel/add_custom.cpp", "Add(z", "Sub(z")
    assert tilescope.run(tilescope.plan(ADD)).faults == ["wrong_output"]


def test_of_many_none_is_compiled_until_used_and_a_broken_one_stops_no_other(tmp_path, monkeypatch):
    probe(tmp_path / "a/broken", op_type="Broken", body="not C++")
    probe(tmp_path / "b/sound")
    probe(tmp_path / "c/again")
    with monkeypatch.context() as without:
        without.setattr(toolchain, "build", None)
        assert tilescope.load_operators(tmp_path) == ["broken", "probe", "probe_2"]
        assert list(tilescope.operators())[:4] == ["broken", "probe", "probe_2", "prelu"]
    with pytest.raises(OperatorError, match="does not compile"):
        tilescope.operators()["broken"]
    assert tilescope.plan(case()).tiling == {"total": 8}


def test_it_takes_the_place_of_a_built_in(tmp_path):
    load_probe(tmp_path, op_type="Round")
    assert [item.group for item in registry.listing() if item.name == "round"] == ["Your own, in C++"]
    assert tilescope.plan(case(op="ROUND")).tiling == {"total": 8}


def test_a_comment_or_another_chips_branch_is_no_cause_to_refuse(tmp_path):
    load_probe(tmp_path, kernel="// Mmad\n#if __NPU_ARCH__ == 3510\nMicroAPI::Unheard<float> r;\n#endif")
    assert "unwritten_output" in tilescope.run(tilescope.plan(case())).faults
    with pytest.raises(Lacking, match=r"Unheard, which op_kernel/probe\.cpp:7"):
        tilescope.check(tilescope.plan(case(soc="950PR_9589")))


@pytest.mark.parametrize(
    ("body", "lacked"),
    [
        ("context->GetSomethingNew();", "gert::TilingContext::GetSomethingNew"),
        ("Ops::Base::Unheard(1);", "Ops::Base::Unheard"),
        ("OP_BRAND_NEW(context);", "OP_BRAND_NEW"),
        ("context->SetBlockDim(totl);", None),
        ("context->GetTilingData<Data>()->totl = 1;", None),
        ("Tiles(context);", None),
        ("context->GetInputShape(0)->GetDimNum();", None),
        ("context->SetBlockdim(1);", None),
    ],
)
def test_a_gap_of_ours_is_told_from_a_slip_of_theirs(body, lacked, tmp_path):
    with pytest.raises(OperatorError) as refusal:
        load_probe(tmp_path, body=body)
    assert isinstance(refusal.value, Lacking) == bool(lacked)
    expected = f"Tilescope lacks {lacked}, which op_host/probe.cpp:5 uses" if lacked else "op_host/probe.cpp:5:"
    assert expected in str(refusal.value)


def test_files_that_clash_in_one_unit_are_compiled_apart_and_only_inference_is_dropped(tmp_path):
    files = {
        "op_host/other.cpp": "static int Tile = 0;",
        "op_host/probe_infershape.cpp": "void InferShape() { Ops::Base::Unheard(); }",
    }
    load_probe(tmp_path, files=files)
    assert tilescope.plan(case()).tiling == {"total": 8}


def test_code_is_borrowed_from_the_operators_beside_it(tmp_path):
    other = {
        "other/op_host/shared.h": "int Doubled(int); int ForAnotherChip();",
        "other/op_host/shared.cpp": "int Doubled(int n) { return 2 * n; }",
    }
    write(tmp_path, other)
    body = f"total = total == 1 ? ForAnotherChip() : Doubled(total) / 2; {BODY}"
    before = '}\n#include "other/op_host/shared.h"\nnamespace optiling {'
    load_probe(tmp_path / "probe", before=before, body=body)
    assert tilescope.plan(case([2])).tiling == {"total": 2}
    with pytest.raises(OperatorError, match=r"undefined .*ForAnotherChip"):
        tilescope.plan(case([1]))


def test_a_kernel_includes_its_neighbours_headers_as_they_are_installed(tmp_path):
    kernel = '#include "../other/value.h"\n#include "../inc/platform.h"\n#include "../inc/more.h"\n'
    kernel += "static_assert(kValue + kMore == 7);"
    write(tmp_path, {"common/inc/op_kernel/more.h": "constexpr int kMore = 4;"})
    write(tmp_path, {"group/other/op_kernel/value.h": "constexpr int kValue = 3;", "probe/op_kernel/probe.cpp": kernel})
    source = tmp_path / "probe/op_kernel/probe.cpp"
    built = toolchain.build("", source, [*Includes([source], [tmp_path]).flags(), "-std=c++17", "-c"], "probe.o")
    assert tmp_path / "group/other/op_kernel/value.h" in built.sources


def test_include_folders_and_defines_come_from_flags_or_from_beside_the_folder(tmp_path, capsys):
    write(tmp_path, {"shared/sizes.h": "constexpr int kExtra = 100;"})
    tiling = '#include "sizes.h"\nstruct Data { uint32_t total; };'
    folder = probe(tmp_path / "ops/probe", tiling, body=f"total += kExtra + MORE; {BODY}")
    command = ["plan", "probe", "8", "--json", "--ops", str(folder)]
    assert main(command) == 2
    assert "includes sizes.h, which is not found" in capsys.readouterr().err
    assert main([*command, "--include", str(tmp_path / "shared"), "--define", "MORE=20"]) == 0
    assert '"total":128' in capsys.readouterr().out.replace(" ", "")
    write(tmp_path, {"ops/probe.tilescope.py": 'include_folders = ["../shared"]\ndefines = ["MORE=20"]'})
    assert main(command) == 0


@pytest.mark.parametrize(
    ("python", "message"),
    [("defines = 'A'", "defines must be a list"), ("x = 1", "sets none of"), ("\n1 / 0", "line 2: ZeroDivision")],
)
def test_a_mistake_in_the_python_beside_it_is_a_sentence(python, message, tmp_path):
    write(tmp_path, {"probe.tilescope.py": python})
    with pytest.raises(OperatorError, match=message):
        load_probe(tmp_path / "probe")


def test_each_chip_gets_its_own_files(tmp_path):
    entry = "__global__ __aicore__ void probe(GM_ADDR x) {}"
    tilings = {f"op_host/arch{number}/tiling.cpp": "IMPL_OP_OPTILING(Probe);" for number in (22, 35)}
    others = {"op_host/def.cpp": "OP_ADD(Probe);", "op_host/op_api/call.cpp": "", "op_host/b.cpp": "OP_ADD(Other);"}
    write(tmp_path, tilings | others | {"op_kernel/probe.cpp": entry, "op_kernel/probe_apt.cpp": entry})
    folder = Folder(tmp_path, "Probe")
    for family, variant, file in (("A2", "arch22", "probe.cpp"), ("950", "arch35", "probe_apt.cpp")):
        assert folder.host_sources(family) == [tmp_path / "op_host/def.cpp", tmp_path / f"op_host/{variant}/tiling.cpp"]
        assert folder.entry(family).file.name == file


def test_the_app_serves_them_on_loopback_only(tmp_path, monkeypatch, capsys):
    started = []
    monkeypatch.setattr("streamlit.web.cli.main", started.append)
    command = ["app", "--ops", str(probe(tmp_path)), "--host"]
    assert main([*command, "0.0.0.0"]) == 2
    assert "loopback" in capsys.readouterr().err
    assert not started
    assert main([*command, "localhost"]) == 0
    assert started


def test_new_leaves_what_exists_alone(tmp_path, capsys):
    (tmp_path / "scale").mkdir()
    assert main(["new", str(tmp_path / "scale"), "--cpp"]) == 2
    assert "exists already" in capsys.readouterr().err
