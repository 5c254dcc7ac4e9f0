"""Writes small C++ operators for tests: the starter with a change, or a copy kernel under a host of the test's own."""

import contextlib
import io
from pathlib import Path

import tilescope
from tilescope.cli import main

TILING = "struct Data { uint32_t total; };"
BODY = "context->GetTilingData<Data>()->total = total; context->SetBlockDim(1);"
PROTOTYPE = """
Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT, ge::DT_FLOAT16}).Format({ge::FORMAT_ND, ge::FORMAT_ND});
Output("y").ParamType(REQUIRED).Follow("x");
"""
# Each test's own lines stand where a line number can be told: the tiling's body is line 5.
HOST = """#include "register/op_def_registry.h"
#include "../op_kernel/data.h"
namespace optiling {{ {before} }}
static ge::graphStatus Tile(gert::TilingContext* context) {{ int64_t total = context->GetInputShape(0)->GetStorageShape().GetShapeSize();
{body}
return ge::GRAPH_SUCCESS; }}
namespace ops {{
struct {op_type} : OpDef {{ explicit {op_type}(const char* name) : OpDef(name) {{
{prototype}
AICore().SetTiling(Tile).AddConfig("{soc}"); }} }};
OP_ADD({op_type});
}}
{after}
"""  # noqa: E501
KERNEL = """#include "kernel_operator.h"
#include "data.h"
using namespace AscendC;
{head} __global__ __aicore__ void probe({parameters}, GM_ADDR workspace, GM_ADDR tiling) {{
{kernel}
}}
"""
COPY = """GET_TILING_DATA_WITH_STRUCT(Data, data, tiling);
for (uint64_t i = 0; i < data.total; ++i) ((__gm__ DTYPE_Y*)y)[i] = ((__gm__ DTYPE_X*)x)[i];"""


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def probe(folder, tiling=TILING, files=None, **parts):
    """Write the operator Probe, and return its folder."""
    usual = {"op_type": "Probe", "before": "", "body": BODY, "prototype": PROTOTYPE, "soc": "ascend910b", "after": ""}
    parts = usual | {"head": "", "parameters": "GM_ADDR x, GM_ADDR y", "kernel": COPY} | parts
    own = {
        "op_host/probe.cpp": HOST.format(**parts),
        "op_kernel/probe.cpp": KERNEL.format(**parts),
        "op_kernel/data.h": f"#pragma once\n#include <cstdint>\n{tiling}\n",
    }
    return write(Path(folder), own | (files or {}))


def load_probe(folder, **parts):
    tilescope.load_operators(probe(folder, **parts))


def starter(parent, name="add_custom"):
    with contextlib.redirect_stdout(io.StringIO()):
        assert main(["new", str(parent / name), "--cpp"]) == 0
    return parent / name


def change(file, old, new):
    text = file.read_text()
    assert old in text
    file.write_text(text.replace(old, new))


def case(shape=(8,), **more):
    return {"op": "probe", "inputs": {"x": list(shape)}} | more


def errors(run):
    return {finding.name: finding for finding in run.findings if finding.severity == "error"}
