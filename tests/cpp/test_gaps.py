"""A gap of Tilescope's stands only in the way of the chip, the key and the case that meet it."""

import numpy as np
import pytest
from cpp_operators import BODY, COPY, case, load_probe, probe, write

import tilescope
from tilescope.base.errors import Lacking, OperatorError
from tilescope.cli import main
from tilescope.cpp.build import diagnosis
from tilescope.cpp.build.toolchain import CompileError

pytestmark = pytest.mark.cpp

OTHER_CODE = """
__simt_vf__ __unheard_of__(64) inline void PerThread(__gm__ float* x) { x[unheard_idx] = 0; }
constexpr AscendC::UnheardTrait kTrait = {1, 2};
struct Big { AscendC::UnheardQueue<float> queue; void Run() { queue.Go(kTrait); } };
template <typename T> struct Mixed {
  public:
    void Odd(AscendC::UnheardTensor<T>& lanes) {}
    void Run(int total) {
        if (total == 3) { AscendC::UnheardCall(total); }
        switch (total) { case 4: AscendC::UnheardCase(); break; default: break; }
    }
};
void Start(aclrtUnheard stream, GM_ADDR x) { Other<<<1, nullptr, stream>>>(x); aclrtUnheardOf(stream); }
"""
CHOICE = """
if (data.total == 1) PerThread((__gm__ float*)x);
else if (data.total == 2) { Big big; big.Run(); }
Mixed<float>().Run(data.total);
"""


def test_only_a_case_that_reaches_a_gap_is_refused(tmp_path):
    load_probe(tmp_path, head='#include "other.h"\n', kernel=COPY + CHOICE, files={"op_kernel/other.h": OTHER_CODE})
    values = np.arange(8, dtype=np.float32)
    assert np.array_equal(tilescope.run(case(), {"x": values}).output, values)
    for total, line in ((1, 2), (2, 4), (3, 9), (4, 10)):
        with pytest.raises(Lacking, match=rf"which op_kernel/other\.h:{line} uses"):
            tilescope.check(tilescope.plan(case([total])))


def test_a_mistake_in_code_that_does_not_run_is_still_the_operators(tmp_path):
    load_probe(tmp_path, kernel=COPY + "if (data.total == 1) { totl = 1; }")
    with pytest.raises(OperatorError, match="totl") as refusal:
        tilescope.check(tilescope.plan(case()))
    assert not isinstance(refusal.value, Lacking)


def test_a_plan_is_shown_where_the_kernel_cannot_run(tmp_path, capsys):
    folder = str(probe(tmp_path, kernel="AscendC::UnheardCall(x);"))
    assert main(["plan", "probe", "8", "--ops", folder]) == 0
    assert main(["run", "probe", "8", "--ops", folder]) == 3
    assert "lacks AscendC::UnheardCall, which op_kernel/probe.cpp:5 uses" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("said", "is_ours"),
    [
        ("'block_idx' was not declared in this scope; did you mean 'get_block_idx'?", True),
        ("'ShiftLefts' is not a member of 'AscendC'", True),
        ("'DataCpy' is not a member of 'AscendC'", False),
        ("'Datacopy' was not declared in this scope", False),
        ("'GetBlcokIdx' was not declared in this scope", False),
        ("'class AscendC::TQue<AscendC::TPosition::VECIN, 1>' has no member named 'Get'", False),
        ("'const class gert::Shape' has no member named 'GetStorageShape'", False),
    ],
)
def test_an_unknown_name_is_put_down_to_the_right_side(said, is_ours, tmp_path):
    file = write(tmp_path, {"kernel.cpp": "code;"}) / "kernel.cpp"
    assert isinstance(diagnosis.explain(CompileError(f"{file}:1:1: error: {said}"), tmp_path), Lacking) == is_ours


def test_an_operator_with_no_output_updates_its_inputs(tmp_path):
    tensor = 'Input("{}").ParamType(REQUIRED).DataType({{ge::DT_FLOAT}}).Format({{ge::FORMAT_ND}});'
    kernel = COPY.replace("(__gm__ DTYPE_Y*)y)[i] =", "(__gm__ DTYPE_Y*)y)[i] +=")
    load_probe(tmp_path, prototype=tensor.format("x") + tensor.format("y"), kernel=kernel)
    run = tilescope.run(case(), {"x": np.ones(8, np.float32), "y": np.arange(8, dtype=np.float32)})
    assert (run.outputs["y"].tolist(), run.outputs["x"].tolist(), run.faults) == ([*range(1, 9)], [1] * 8, [])


DEFINITION = """#include "register/op_def_registry.h"
#include "graph/operator_reg.h"
namespace ge { REG_OP(Probe).INPUT(x, TensorType::ALL()).OUTPUT(y, TensorType({DT_FLOAT})).OP_END_FACTORY_REG(Probe) }
static ge::graphStatus Supported(const ge::Operator& node, ge::AscendString&) {
    return node.GetInputDesc(0).GetShape().GetDimNum() > 4; }
namespace ops { struct Probe : OpDef { explicit Probe(const char* name) : OpDef(name) {
    Input("x").DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND}); Output("y").Follow("x");
    AICore().SetCheckSupport(Supported).AddConfig("ascend910b").AddConfig("ascend950"); } };
OP_ADD(Probe); }"""
TILING = """#include "probe/op_kernel/data.h"
static ge::graphStatus Tile(gert::TilingContext* context) {{ int total = 8; {} return ge::GRAPH_SUCCESS; }}
IMPL_OP_OPTILING(Probe).Tiling(Tile);"""


@pytest.mark.parametrize(
    ("cmake", "place"),
    [
        ("add_all_modules_sources(OPTYPE probe DEPENDENCIES utils DISABLE_IN_OPP TRUE)", "utils/op_host"),
        ("aux_source_directory(${CMAKE_CURRENT_SOURCE_DIR}/tiling sources)", "probe/tiling"),
    ],
)
def test_a_tiling_is_found_where_cmake_names_it(cmake, place, tmp_path):
    write(tmp_path, {f"{place}/tiling.cpp": TILING.format(BODY)})
    load_probe(tmp_path / "probe", files={"op_host/probe.cpp": DEFINITION, "CMakeLists.txt": cmake})
    assert tilescope.plan(case()).tiling == {"total": 8}


def test_one_chips_host_stands_in_the_way_of_no_other(tmp_path):
    files = {"op_host/arch22/tiling.cpp": TILING.format("totl = 1;"), "op_host/arch35/tiling.cpp": TILING.format(BODY)}
    load_probe(tmp_path / "probe", files=files | {"op_host/probe.cpp": DEFINITION})
    assert tilescope.plan(case(soc="950PR_9589")).tiling == {"total": 8}
    with pytest.raises(OperatorError, match="totl"):
        tilescope.plan(case())
