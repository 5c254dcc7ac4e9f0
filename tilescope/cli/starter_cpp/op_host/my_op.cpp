// The host side of z = x + y: its prototype, its output's shape, and its tiling.
#include <algorithm>

#include "../op_kernel/my_op_tiling.h"
#include "log/log.h"
#include "register/op_def_registry.h"
#include "tiling/platform/platform_ascendc.h"

namespace optiling {

constexpr uint64_t BLOCK_BYTES = 32;
constexpr uint64_t MOST_TILE_BYTES = 8192;
constexpr uint64_t BUFFERS = 6;  // x, y and z, each double buffered

static uint64_t CeilDiv(uint64_t total, uint64_t part) { return (total + part - 1) / part; }

static ge::graphStatus Tiling(gert::TilingContext* context) {
    const gert::Shape& shape = context->GetInputShape(0)->GetStorageShape();
    if (shape != context->GetInputShape(1)->GetStorageShape() || shape.GetShapeSize() == 0) {
        OP_LOGE(context, "x and y need the same shape, with at least one element");
        return ge::GRAPH_FAILED;
    }
    const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
    uint64_t ubBytes = 0;
    platform.GetCoreMemSize(platform_ascendc::CoreMemType::UB, ubBytes);
    const uint64_t tileBlocks = std::min(ubBytes / BUFFERS, MOST_TILE_BYTES) / BLOCK_BYTES;
    if (tileBlocks == 0) {
        OP_LOGE(context, "UB is too small for %lu buffers", BUFFERS);
        return ge::GRAPH_FAILED;
    }

    // Each core gets whole 32-byte blocks, so that no two cores write into the same one.
    const uint64_t total = shape.GetShapeSize();
    const uint64_t blockLength = BLOCK_BYTES / ge::GetSizeByDataType(context->GetInputDesc(0)->GetDataType());
    const uint64_t coreBlocks = CeilDiv(CeilDiv(total, blockLength), platform.GetCoreNumAiv());

    auto* tiling = context->GetTilingData<MyOpTilingData>();
    tiling->totalLength = total;
    tiling->coreLength = coreBlocks * blockLength;
    tiling->tileLength = tileBlocks * blockLength;
    OP_LOGI(context, "Each core takes up to %lu elements, in tiles of %lu", tiling->coreLength, tiling->tileLength);
    context->SetBlockDim(CeilDiv(total, tiling->coreLength));
    context->GetWorkspaceSizes(1)[0] = 0;
    return ge::GRAPH_SUCCESS;
}

}  // namespace optiling

namespace ops {

static ge::graphStatus InferShape(gert::InferShapeContext* context) {
    *context->GetOutputShape(0) = *context->GetInputShape(0);
    return ge::GRAPH_SUCCESS;
}

class MyOp : public OpDef {
  public:
    explicit MyOp(const char* name) : OpDef(name) {
        const std::vector<ge::DataType> dtypes = {ge::DT_FLOAT, ge::DT_FLOAT16};
        const std::vector<ge::Format> formats = {ge::FORMAT_ND, ge::FORMAT_ND};
        this->Input("x").ParamType(REQUIRED).DataType(dtypes).Format(formats);
        this->Input("y").ParamType(REQUIRED).DataType(dtypes).Format(formats);
        this->Output("z").ParamType(REQUIRED).DataType(dtypes).Format(formats);
        this->SetInferShape(InferShape);
        this->AICore().SetTiling(optiling::Tiling).AddConfig("ascend910b");
    }
};

OP_ADD(MyOp);

}  // namespace ops
