import numpy as np
import pytest
from cpp_operators import case, errors, load_probe

import tilescope
from tilescope.base.errors import Lacking
from tilescope.base.families import CUBE_ONLY, MIXED, VECTOR_ONLY, Mix
from tilescope.cpp.build.core_kinds import mix_of, names_cube
from tilescope.cpp.opdef.keys import Keys

BY_KEY = "KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY); KERNEL_TASK_TYPE({}, KERNEL_TYPE_MIX_AIC_1_1);"
OTHER = "struct Product { void Run() { Mmad(c, a, b, p); } }; __global__ void other() { Product().Run(); }"


@pytest.mark.parametrize(
    ("before", "body", "mix"),
    [
        ("__cube__", "", CUBE_ONLY),
        ("__mix__(1, 2)", "", MIXED),
        ("__mix__(0, 1)", "", VECTOR_ONLY),
        ("", BY_KEY.format("3UL"), Mix(1, 1)),
        ("", BY_KEY.format(4), VECTOR_ONLY),
        ("", "REGIST_MATMUL_OBJ(&pipe, w, mm);", MIXED),
        ("TilescopeCubeOnly;", "REGIST_MATMUL_OBJ(&pipe, w, mm);", CUBE_ONLY),
        ("", "Mmad(c, a, b, p);", CUBE_ONLY),
        ("", "Mmad(c, a, b, p); TQue<TPosition::VECIN, 1> queue;", MIXED),
        ("", "if ASCEND_IS_AIC { return; } Add(z, x, y, 8);", VECTOR_ONLY),
        ("constexpr int kKey = 3;", BY_KEY.format("kKey"), Mix(1, 1)),
        ("void LoadData() {}", "LoadData();", VECTOR_ONLY),
        ("template <int> void Unused() { TQue<TPosition::A1, 1> queue; }", "", VECTOR_ONLY),
        (OTHER + "struct Derived : Product {};", "Derived op; op.Run();", CUBE_ONLY),
        (OTHER, "Add(z, x, y, 8);", VECTOR_ONLY),
        (OTHER, "Product op; op.Run();", CUBE_ONLY),
    ],
)
def test_a_kernels_cores_are_as_it_declares_or_as_its_calls_need(before, body, mix):
    assert mix_of(f"{before} __global__ void kernel(GM_ADDR x) {{ {body} }}", "kernel", 3) == mix


def test_a_template_key_may_state_the_cores():
    def choice(value, code):
        mode = {"name": "mode", "kind": "code", "bits": 8, "values": [value]}
        return [mode, {"name": "", "kind": "cores", "bits": 0, "values": [code]}][: 1 + (code is not None)]

    selected = [choice(0, 0), choice(1, 7), choice(2, None)]
    keys = Keys({"declared": [{"name": "mode", "kind": "code", "bits": 8, "values": [0, 1, 2]}], "selected": selected})
    assert [keys.mix(key) for key in range(3)] == [VECTOR_ONLY, MIXED, None]


def test_a_vector_kernel_needs_nothing_of_cube():
    assert not names_cube(["if ASCEND_IS_AIC { return; } KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);"])


def test_a_kernel_that_tests_its_side_while_compiling_is_built_twice(tmp_path):
    kernel = """KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_2);
#ifdef __DAV_C220_CUBE__
    ((__gm__ float*)y)[0] = 7;
#endif
    if constexpr (g_coreType == AIV) { ((__gm__ float*)y)[16 + 16 * GetSubBlockIdx()] = 8 + GetBlockIdx(); }"""
    load_probe(tmp_path, head="enum class CubeFormat { ND };", kernel=kernel)
    run = tilescope.run(case([33]))
    assert list(errors(run)) == ["unwritten_output", "wrong_output"]
    assert np.array_equal(run.output[::16], [7, 8, 9])


def test_the_950s_cube_is_refused_by_name(tmp_path):
    load_probe(tmp_path, soc="ascend950", kernel="LocalTensor<half> a(TPosition::A1, 0, 256);")
    with pytest.raises(Lacking, match="the 950's Cube"):
        errors(tilescope.run(case()))
