// The shape helpers and ready-made shape inferences that the operator repositories share.
#pragma once

#include <string>
#include <vector>

#include "context.h"

namespace Ops::Base {

const gert::Shape& EnsureNotScalar(const gert::Shape& shape);
template <typename... None>  // which lets a library's own win
bool IsSameElewiseShape(const gert::Shape& left, const gert::Shape& right, None... /*unused*/) {
    return EnsureNotScalar(left) == EnsureNotScalar(right);
}
bool IsUnknownRank(const gert::Shape& shape);
bool IsUnknownShape(const gert::Shape& shape);
void SetUnknownRank(gert::Shape& shape);
void SetUnknownShape(int64_t rank, gert::Shape& shape);
bool BroadcastShape(const gert::Shape* left, const gert::Shape* right, gert::Shape* result);
bool BroadcastShape(const std::vector<const gert::Shape*>& shapes, gert::Shape* result);

std::string ToString(const gert::Shape& shape);
inline std::string ToString(ge::DataType type) { return ge::TypeUtils::DataTypeToSerialString(type); }
inline std::string ToString(ge::Format format) { return ge::TypeUtils::FormatToSerialString(format); }

ge::graphStatus InferShape4Elewise(gert::InferShapeContext* context);
ge::graphStatus InferShape4Broadcast(gert::InferShapeContext* context);
ge::graphStatus InferShape4Broadcast(gert::InferShapeContext* context, size_t inputCount);
// The axes are the second input, and the first attribute says whether they are kept.
ge::graphStatus InferShape4Reduce(gert::InferShapeContext* context);

ge::graphStatus Reduced(const gert::Shape& shape, const std::vector<int64_t>& axes, bool keep, gert::Shape& result);

template <typename T>
ge::graphStatus ReduceDimsWithKeepDims(const gert::Shape* shape, const T* axes, int32_t count, gert::Shape* result) {
    return Reduced(*shape, std::vector<int64_t>(axes, axes + count), true, *result);
}

template <typename T>
ge::graphStatus ReduceDimsWithoutKeepDims(const gert::Shape* shape, const T* axes, int32_t count, gert::Shape* result) {
    return Reduced(*shape, std::vector<int64_t>(axes, axes + count), false, *result);
}

// The values of an int32 or int64 tensor. False if it has none.
bool ReadIntegers(const gert::Tensor* tensor, std::vector<int64_t>& values);

template <typename T>
void GetValueToShape(const gert::Tensor* tensor, gert::Shape& shape) {
    const T* values = tensor->GetData<T>();
    shape.SetScalar();
    for (int64_t axis = 0; axis < tensor->GetShapeSize(); ++axis) {
        shape.AppendDim(static_cast<int64_t>(values[axis]));
    }
}

template <typename Context>
bool GetConstIntToShape(Context* context, int64_t input, gert::Shape& shape) {
    std::vector<int64_t> values;
    shape.SetScalar();
    const bool known = ReadIntegers(context->GetInputTensor(input), values);
    for (const int64_t value : values) {
        shape.AppendDim(value);
    }
    return known;
}

template <typename Context, typename T>
bool GetConstInt(Context* context, int64_t input, T& value) {
    std::vector<int64_t> values;
    if (!ReadIntegers(context->GetInputTensor(input), values) || values.empty()) {
        return false;
    }
    value = static_cast<T>(values[0]);
    return true;
}

}  // namespace Ops::Base
