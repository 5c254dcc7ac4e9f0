"""A program's launches as operators."""

import shutil
from pathlib import Path

import pytest

import tilescope
from tests.cpp_operators import write
from tilescope import Case, Rejected
from tilescope.base.errors import OperatorError
from tilescope.cli import main
from tilescope.formats import links

pytestmark = pytest.mark.cpp

# The course's first program loses whatever does not divide. This one also keeps its tiling in GM, and uses files.
_COURSE = """#include <fstream>
#include <vector>
#include "acl/acl.h"
#include "kernel_operator.h"
struct CopyTiling { uint32_t total; };
__global__ __vector__ void copy(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
    const uint32_t share = ((__gm__ CopyTiling*)tiling)->total / AscendC::GetBlockNum();
    AscendC::GlobalTensor<half> from, to;
    from.SetGlobalBuffer((__gm__ half*)x + share * block_idx);
    to.SetGlobalBuffer((__gm__ half*)y + share * block_idx);
    AscendC::LocalTensor<half> local(AscendC::TPosition::VECCALC, 0, 8192);
    AscendC::DataCopy(local, from, share);
    AscendC::PipeBarrier<PIPE_ALL>();
    AscendC::DataCopy(to, local, share);
}
int main() {
    constexpr uint32_t totalLength = 8 * 2048;
    const uint32_t numBlocks = 8;
    std::vector<half> host(totalLength, 1.0f);
    float first = 0;
    std::ifstream("first.txt") >> first;
    host[0] = first;
    CopyTiling tiling{totalLength};
    uint8_t* device[4];
    const size_t bytes[] = {2 * totalLength, 2 * totalLength, 64, sizeof tiling};
    for (int i = 0; i < 4; ++i) aclrtMalloc((void**)&device[i], bytes[i], ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMemcpy(device[0], bytes[0], host.data(), bytes[0], ACL_MEMCPY_HOST_TO_DEVICE);
    aclrtMemcpy(device[3], bytes[3], &tiling, bytes[3], ACL_MEMCPY_HOST_TO_DEVICE);
    copy<<<numBlocks, nullptr, nullptr>>>(device[0], device[1], device[2], device[3]);
    aclrtSynchronizeStream(nullptr);
    aclrtMemcpy(host.data(), bytes[1], device[1], bytes[1], ACL_MEMCPY_DEVICE_TO_HOST);
    std::ofstream("first.txt") << "spoilt";
    puts("test pass!");
}
"""


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    return write(tmp_path_factory.mktemp("course"), {"first.asc": _COURSE, "first.txt": "5"}) / "first.asc"


def test_a_launch_is_an_operator_with_the_programs_own_values(course):
    assert tilescope.load_operators(course) == ["copy"]
    run = tilescope.run("copy")
    plan, tensors = run.plan, run.plan.schedule.tensors.values()
    assert [tuple(one) for one in tensors] == [
        ("x", "input", (16384,), "float16"),
        ("y", "output", (16384,), "float16"),
        ("workspace", "workspace", (64,), "uint8"),
    ]
    assert (plan.block_dim, plan.tiling, run.faults, run.output[:2].tolist()) == (8, {"total": 16384}, [], [5, 1])
    assert plan.decisions[-1].answer == "test pass!" and course.with_name("first.txt").read_text() == "5"
    assert plan.case.operator.loaded_by[1].endswith("first.asc") and "main()" in run.report.unchecked["wrong_output"]
    assert tilescope.run("copy", values="ramp").output[1] != 1


def test_its_blocks_and_fields_can_be_edited_and_its_shapes_stated(course):
    tilescope.load_operators(course)
    assert tilescope.run(tilescope.plan("copy", {"block_dim": 4})).faults == []
    assert "unwritten_output" in tilescope.run(tilescope.plan("copy", {"total": 8192})).faults
    shaped = Case("copy", inputs={"x": [128, 128]})
    assert tilescope.run(shaped).output.shape == (128, 128) and links.from_link(tilescope.link(shaped))[0] == shaped
    with pytest.raises(Rejected, match="The program gives x 16,384 elements"):
        tilescope.plan(Case("copy", inputs={"x": [100]}))


def test_it_passes_at_its_own_length_and_loses_its_tail_at_the_next(course, capsys):
    assert main(["sweep", "--ops", str(course), "--vary", "totalLength=16384,16385"]) == 1
    assert "totalLength 16,384 → 16,385: unwritten output begins" in capsys.readouterr().out
    longer = Case("copy", inputs={"x": [128, 128]}).replace(constants={"totalLength": 16385})
    assert longer.inputs == {"x": (16385,)} and links.from_link(tilescope.link(longer))[0] == longer
    found = tilescope.hunt("copy", tries=2)
    assert [(find.name, find.case) for find in found.faults] == [("unwritten_output", longer)]


def test_each_different_launch_is_listed_and_a_save_is_followed(tmp_path):
    program = Path(shutil.copy(Path(__file__).with_name("planted.asc"), tmp_path))
    beside = program.with_suffix(".tilescope.py")
    beside.write_text('arguments = ["chain", "1"]')
    assert tilescope.load_operators(tmp_path) == ["twice", "twice_2"]
    assert [tilescope.run(name).faults for name in ("twice", "twice_2")] == [[], ["uninitialised_read"]]
    beside.write_text('arguments = ["no-sync"]')
    assert [one.name for one in tilescope.run("twice").report.of("error")] == ["missing_sync"]
    assert "twice_2" not in tilescope.operators()
    beside.write_text('arguments = ["idle"]')
    with pytest.raises(OperatorError, match="launches no kernel"):
        tilescope.run("twice")


def test_a_form_that_cannot_be_opened_is_named_with_the_nearest_way(tmp_path, capsys):
    kernel = 'extern "C" __global__ __aicore__ void twice(GM_ADDR x, GM_ADDR y, uint32_t n) {}\n'
    write(tmp_path, {"project/twice.cpp": kernel, "two/a.asc": kernel + "int main();", "two/b.asc": "int main();"})
    for path, said in (
        ("project", 'return <blocks>, "x", "y", <n>'),
        (".", "project/twice.cpp"),
        ("two", "several programs: a.asc and b.asc"),
        ("absent.asc", "There is no file"),
    ):
        assert main([str(tmp_path / path)]) == 2 and said in capsys.readouterr().err
