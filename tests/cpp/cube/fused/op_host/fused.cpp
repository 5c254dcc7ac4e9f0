// c = |a b + bias|, or a b + bias. `way` chooses how the kernel goes about it, and some ways have a mistake.
#include "../op_kernel/data.h"
#include "register/op_def_registry.h"
#include "tiling/tiling_api.h"
using namespace matmul_tiling;

static ge::graphStatus Tile(gert::TilingContext* context) {
    const gert::Shape& a = context->GetInputShape(0)->GetStorageShape();
    const int m = a.GetDim(0), k = a.GetDim(1), n = context->GetInputShape(1)->GetStorageShape().GetDim(1);
    Data* data = context->GetTilingData<Data>();
    data->way = *context->GetAttrs()->GetInt(0);
    const int cores = *context->GetAttrs()->GetInt(1);
    MultiCoreMatmulTiling planner(platform_ascendc::PlatformAscendC(context->GetPlatformInfo()));
    planner.SetDim(cores);
    planner.SetAType(TPosition::GM, CubeFormat::ND, DataType::DT_FLOAT16);
    planner.SetBType(TPosition::GM, CubeFormat::ND, DataType::DT_FLOAT16);
    planner.SetCType(data->way >= kThroughUb ? TPosition::VECIN : TPosition::GM, CubeFormat::ND, DataType::DT_FLOAT);
    planner.SetBiasType(TPosition::GM, CubeFormat::ND, DataType::DT_FLOAT);
    planner.SetShape(m, n, k);
    planner.SetOrgShape(m, n, k);
    planner.EnableBias(true);
    if (data->way >= kThroughUb) {
        planner.SetFixSplit(32, 32, -1);
    }
    if (planner.GetTiling(data->cube) == -1) {
        return ge::GRAPH_FAILED;
    }
    context->SetBlockDim((data->cube.usedCoreNum + 1) / 2);
    context->GetWorkspaceSizes(1)[0] = (16 << 20) + (data->way >= kThroughUb ? 4 * (m + 64) * (n + 64) * cores : 0);
    return ge::GRAPH_SUCCESS;
}

static ge::graphStatus Infer(gert::InferShapeContext* context) {
    *context->GetOutputShape(0) = {context->GetInputShape(0)->GetDim(0), context->GetInputShape(1)->GetDim(1)};
    return ge::GRAPH_SUCCESS;
}

namespace ops {
struct Fused : OpDef {
    explicit Fused(const char* name) : OpDef(name) {
        Input("a").ParamType(REQUIRED).DataType({ge::DT_FLOAT16}).Format({ge::FORMAT_ND});
        Input("b").ParamType(REQUIRED).DataType({ge::DT_FLOAT16}).Format({ge::FORMAT_ND});
        Input("bias").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        Output("c").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        Attr("way").AttrType(OPTIONAL).Int(0);
        Attr("dim").AttrType(OPTIONAL).Int(4);
        SetInferShape(Infer);
        AICore().SetTiling(Tile).AddConfig("ascend910b");
    }
};
OP_ADD(Fused);
}  // namespace ops
