// What a tiling or a shape inference is given.
#pragma once

#include <vector>

#include "attrs.h"
#include "platform.h"
#include "tensor.h"
#include "tiling_data.h"

namespace gert {

// The tensors that stand for one declared input or output: none if it is left out, and several if it is a list.
struct AnchorInstanceInfo {
    size_t start = 0;
    size_t count = 0;

    size_t GetInstanceStart() const { return start; }
    size_t GetInstanceNum() const { return count; }
};

}  // namespace gert

namespace tilescope::host {

struct Tensors {
    std::vector<gert::Tensor> present;
    std::vector<gert::AnchorInstanceInfo> declared;

    gert::Tensor* At(size_t position);
    gert::Tensor* Member(size_t index, size_t member);
    const gert::AnchorInstanceInfo* Instances(size_t index) const;
};

// One call of the operator's host code: what it is given, and what it sets.
struct Call {
    const char* name = "";
    Tensors inputs;
    Tensors outputs;
    gert::RuntimeAttrs attrs;
    void* compileInfo = nullptr;
    uint64_t key = 0;
    uint32_t blocks = 0;
    Place keyPlace{"", 0};
    Place blocksPlace{"", 0};
    uint32_t dynamicUb = 0;
    Place dynamicUbPlace{"", 0};
    bool fillsOutputs = false;
    size_t workspaceCount = 0;
    size_t workspaces[16] = {};
    gert::TilingData data;
};

Call& Current();

inline const gert::StorageShape* StorageShapeOf(const gert::Tensor* tensor) {
    return tensor != nullptr ? &tensor->GetShape() : nullptr;
}
inline gert::Shape* ShapeOf(gert::Tensor* tensor) {
    return tensor != nullptr ? &tensor->MutableOriginShape() : nullptr;
}
inline const gert::Stride* StrideOf(const gert::Tensor* tensor) {
    static const gert::Stride none;
    return tensor != nullptr ? &none : nullptr;
}
inline ge::DataType TypeOf(const gert::Tensor* tensor) {
    return tensor != nullptr ? tensor->GetDataType() : ge::DT_UNDEFINED;
}

}  // namespace tilescope::host

// The four ways to ask for an input: by its position among those present, or by its index as declared.
#define TILESCOPE_INPUT_GETTERS(Result, What, of)                                               \
    Result GetInput##What(size_t position) const { return of(Inputs().At(position)); }          \
    Result GetRequiredInput##What(size_t index) const { return of(Inputs().Member(index, 0)); } \
    Result GetOptionalInput##What(size_t index) const { return of(Inputs().Member(index, 0)); } \
    Result GetDynamicInput##What(size_t index, size_t member) const { return of(Inputs().Member(index, member)); }

namespace gert {

class ExtendedKernelContext {
  public:
    TILESCOPE_INPUT_GETTERS(const CompileTimeTensorDesc*, Desc, )
    TILESCOPE_INPUT_GETTERS(const Tensor*, Tensor, )
    const CompileTimeTensorDesc* GetOutputDesc(size_t position) const { return Outputs().At(position); }
    const RuntimeAttrs* GetAttrs() const { return &State().attrs; }
    const char* GetNodeName() const { return State().name; }
    const char* GetNodeType() const { return State().name; }
    size_t GetComputeNodeInputNum() const { return Inputs().present.size(); }
    size_t GetComputeNodeOutputNum() const { return Outputs().present.size(); }
    const AnchorInstanceInfo* GetIrInputInstanceInfo(size_t index) const { return Inputs().Instances(index); }
    const AnchorInstanceInfo* GetIrOutputInstanceInfo(size_t index) const { return Outputs().Instances(index); }

    // A context serves as its own node.
    const ExtendedKernelContext* GetComputeNodeInfo() const { return this; }
    size_t GetInputsNum() const { return GetComputeNodeInputNum(); }
    size_t GetOutputsNum() const { return GetComputeNodeOutputNum(); }
    size_t GetIrInputsNum() const { return Inputs().declared.size(); }
    size_t GetIrOutputsNum() const { return Outputs().declared.size(); }
    const AnchorInstanceInfo* GetInputInstanceInfo(size_t index) const { return Inputs().Instances(index); }
    const AnchorInstanceInfo* GetOutputInstanceInfo(size_t index) const { return Outputs().Instances(index); }
    const CompileTimeTensorDesc* GetInputTdInfo(size_t position) const { return GetInputDesc(position); }
    const CompileTimeTensorDesc* GetOutputTdInfo(size_t position) const { return GetOutputDesc(position); }

  protected:
    static tilescope::host::Call& State() { return tilescope::host::Current(); }
    static tilescope::host::Tensors& Inputs() { return State().inputs; }
    static tilescope::host::Tensors& Outputs() { return State().outputs; }
};

using ComputeNodeInfo = ExtendedKernelContext;

class TilingParseContext : public ExtendedKernelContext {
  public:
    fe::PlatFormInfos* GetPlatformInfo() const { return &tilescope::host::Platform(); }
    const char* GetCompiledJson() const { return "{}"; }
    template <typename T>
    T* GetCompiledInfo() const {
        return static_cast<T*>(State().compileInfo);
    }
};

class TilingContext : public ExtendedKernelContext {
    using Place = tilescope::host::Place;

  public:
    TILESCOPE_INPUT_GETTERS(const StorageShape*, Shape, tilescope::host::StorageShapeOf)
    TILESCOPE_INPUT_GETTERS(const Stride*, Stride, tilescope::host::StrideOf)
    bool InputIsView(size_t /*position*/) const { return false; }
    bool RequiredInputIsView(size_t /*index*/) const { return false; }
    bool OptionalInputIsView(size_t /*index*/) const { return false; }
    bool DynamicInputIsView(size_t /*index*/, size_t /*member*/) const { return false; }
    bool OutputIsView(size_t /*position*/) const { return false; }
    const Stride* GetOutputStride(size_t position) const { return tilescope::host::StrideOf(Outputs().At(position)); }
    const StorageShape* GetOutputShape(size_t position) const {
        return tilescope::host::StorageShapeOf(Outputs().At(position));
    }
    fe::PlatFormInfos* GetPlatformInfo() const { return &tilescope::host::Platform(); }
    template <typename T = void>
    const T* GetCompileInfo() const {
        return static_cast<const T*>(State().compileInfo);
    }

    uint64_t GetTilingKey() const { return State().key; }
    ge::graphStatus SetTilingKey(uint64_t key, Place place = Place::OfCaller()) {
        State().key = key;
        State().keyPlace = place;
        return ge::GRAPH_SUCCESS;
    }

    uint32_t GetBlockDim() const { return State().blocks; }
    uint32_t GetSimdNumBlocks() const { return State().blocks; }
    ge::graphStatus SetBlockDim(tilescope::host::FieldValue<uint32_t> blocks) {
        State().blocks = blocks.Checked("SetBlockDim's parameter");
        State().blocksPlace = blocks.place;
        return ge::GRAPH_SUCCESS;
    }
    ge::graphStatus SetSimdNumBlocks(tilescope::host::FieldValue<uint32_t> blocks) { return SetBlockDim(blocks); }

    size_t GetWorkspaceNum() const { return State().workspaceCount; }
    size_t* GetWorkspaceSizes(size_t count) {
        if (count > std::size(State().workspaces)) {
            return nullptr;
        }
        State().workspaceCount = count;
        return State().workspaces;
    }

    TilingData* GetRawTilingData() { return &State().data; }
    template <typename T>
    T* GetTilingData() {
        if (sizeof(T) > TilingData::kCapacity) {
            return nullptr;
        }
        static_cast<void>(tilescope::host::announced<T>);
        tilescope::host::StoredAt<T>(State().data.GetData());
        State().data.SetDataSize(sizeof(T));
        return static_cast<T*>(State().data.GetData());
    }

    bool NeedAtomic() const { return State().fillsOutputs; }
    ge::graphStatus SetNeedAtomic(bool needed) {
        State().fillsOutputs = needed;
        return ge::GRAPH_SUCCESS;
    }

    ge::graphStatus SetLocalMemorySize(uint32_t bytes, Place place = Place::OfCaller()) {
        State().dynamicUb = bytes;
        State().dynamicUbPlace = place;
        return ge::GRAPH_SUCCESS;
    }
    ge::graphStatus SetDynUBufSize(uint32_t bytes, Place place = Place::OfCaller()) {
        return SetLocalMemorySize(bytes, place);
    }

    // These steer the device's scheduler, and change nothing that a kernel does.
    int32_t GetDeterministic() const { return 0; }
    int32_t GetDeterministicLevel() const { return 0; }
    ge::graphStatus SetScheduleMode(uint32_t /*mode*/) { return ge::GRAPH_SUCCESS; }
    ge::graphStatus SetTilingCond(int32_t /*condition*/) { return ge::GRAPH_SUCCESS; }
    ge::graphStatus SetAicpuBlockDim(uint32_t /*blocks*/) { return ge::GRAPH_SUCCESS; }
};

class InferShapeContext : public ExtendedKernelContext {
  public:
    TILESCOPE_INPUT_GETTERS(const Shape*, Shape, tilescope::host::ShapeOf)
    Shape* GetOutputShape(size_t position) { return tilescope::host::ShapeOf(Outputs().At(position)); }
};

// The last two only have to compile: dtypes come from the OpDef's columns, and every shape is known.
class InferDataTypeContext : public ExtendedKernelContext {
  public:
    TILESCOPE_INPUT_GETTERS(ge::DataType, DataType, tilescope::host::TypeOf)
    ge::DataType GetOutputDataType(size_t position) const { return tilescope::host::TypeOf(Outputs().At(position)); }
    ge::graphStatus SetOutputDataType(size_t /*position*/, ge::DataType /*type*/) { return ge::GRAPH_SUCCESS; }
};

using TensorRange = Range<Tensor>;

class InferShapeRangeContext : public ExtendedKernelContext {
  public:
    TILESCOPE_INPUT_GETTERS(const Range<Shape>*, ShapeRange, NoRange<Shape>)
    TILESCOPE_INPUT_GETTERS(const TensorRange*, TensorRange, NoRange<Tensor>)
    Range<Shape>* GetOutputShapeRange(size_t /*position*/) { return nullptr; }

  private:
    template <typename T>
    static const Range<T>* NoRange(const Tensor* /*tensor*/) {
        return nullptr;
    }
};

}  // namespace gert

#undef TILESCOPE_INPUT_GETTERS
