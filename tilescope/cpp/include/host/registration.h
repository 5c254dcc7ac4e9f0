// IMPL_OP_OPTILING and its kin, which attach functions to an operator by its name.
#pragma once

#include <initializer_list>
#include <vector>

#include "context.h"

namespace gert {

enum class TilingPlacement : uint8_t { TILING_ON_HOST, TILING_ON_AICPU };

class OpImplRegisterV2 {
  public:
    using TilingKernelFunc = ge::graphStatus (*)(TilingContext*);
    using TilingParseFunc = ge::graphStatus (*)(TilingParseContext*);
    using InferShapeKernelFunc = ge::graphStatus (*)(InferShapeContext*);
    using InferShapeRangeKernelFunc = ge::graphStatus (*)(InferShapeRangeContext*);
    using InferDataTypeKernelFunc = ge::graphStatus (*)(InferDataTypeContext*);

    TilingKernelFunc tiling = nullptr;
    TilingParseFunc parse = nullptr;
    InferShapeKernelFunc inferShape = nullptr;
    void* (*newCompileInfo)() = nullptr;
    std::vector<int32_t> valueInputs;

    static OpImplRegisterV2& Of(const char* op);

    OpImplRegisterV2& Tiling(TilingKernelFunc function, size_t /*capacity*/ = 0) {
        tiling = function;
        return *this;
    }
    template <typename CompileInfo>
    OpImplRegisterV2& TilingParse(TilingParseFunc function) {
        parse = function;
        newCompileInfo = []() -> void* { return new CompileInfo(); };
        return *this;
    }
    OpImplRegisterV2& InferShape(InferShapeKernelFunc function) {
        inferShape = function;
        return *this;
    }
    OpImplRegisterV2& InferShapeRange(InferShapeRangeKernelFunc /*function*/) { return *this; }
    OpImplRegisterV2& InferDataType(InferDataTypeKernelFunc /*function*/) { return *this; }
    OpImplRegisterV2& InferOutDataTypeSameWithFirstInput() { return *this; }
    OpImplRegisterV2& OutputShapeDependOnCompute(std::initializer_list<int32_t> /*outputs*/) { return *this; }
    OpImplRegisterV2& GenSimplifiedKey(ge::graphStatus (* /*function*/)(TilingContext*, ge::char_t*)) { return *this; }
    template <typename... Default>
    OpImplRegisterV2& PrivateAttr(const char* /*name*/, const Default&... /*value*/) {
        return *this;
    }
    OpImplRegisterV2& HostInputs(std::initializer_list<int32_t> inputs) { return InputsDataDependency(inputs); }
    OpImplRegisterV2& InputsDataDependency(std::initializer_list<int32_t> inputs);
    OpImplRegisterV2& TilingInputsDataDependency(std::initializer_list<int32_t> inputs,
                                                 std::initializer_list<TilingPlacement> /*places*/ = {}) {
        return InputsDataDependency(inputs);
    }
};

}  // namespace gert

#define TILESCOPE_PASTE(left, right) left##right
#define TILESCOPE_NUMBERED(name, number) TILESCOPE_PASTE(name, number)
#define TILESCOPE_UNIQUE(name) TILESCOPE_NUMBERED(name, __COUNTER__)

// NOLINTBEGIN(bugprone-macro-parentheses): it begins a declaration
#define IMPL_OP(op) \
    [[maybe_unused]] static auto& TILESCOPE_UNIQUE(tilescopeImplementation) = ::gert::OpImplRegisterV2::Of(#op)
// NOLINTEND(bugprone-macro-parentheses)
#define IMPL_OP_OPTILING IMPL_OP
#define IMPL_OP_INFERSHAPE IMPL_OP
#define DEVICE_IMPL_OP_OPTILING IMPL_OP
#define ASCENDC_EXTERN_C
