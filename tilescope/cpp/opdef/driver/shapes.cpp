#include "host/shape_util.h"

namespace Ops::Base {

const gert::Shape& EnsureNotScalar(const gert::Shape& shape) {
    static const gert::Shape one{1};
    // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): operators expect a reference
    return shape.IsScalar() ? one : shape;
}

bool IsUnknownRank(const gert::Shape& shape) { return shape == gert::Shape{ge::UNKNOWN_DIM_NUM}; }

bool IsUnknownShape(const gert::Shape& shape) {
    return std::count(&shape[0], &shape[0] + shape.GetDimNum(), ge::UNKNOWN_DIM) != 0;
}

void SetUnknownRank(gert::Shape& shape) { shape = {ge::UNKNOWN_DIM_NUM}; }

void SetUnknownShape(int64_t rank, gert::Shape& shape) {
    shape.SetScalar();
    for (int64_t axis = 0; axis < rank; ++axis) {
        shape.AppendDim(ge::UNKNOWN_DIM);
    }
}

bool BroadcastShape(const gert::Shape* left, const gert::Shape* right, gert::Shape* result) {
    const bool leftIsLonger = left->GetDimNum() >= right->GetDimNum();
    gert::Shape longer = leftIsLonger ? *left : *right;
    const gert::Shape& shorter = leftIsLonger ? *right : *left;
    for (size_t axis = 0; axis < shorter.GetDimNum(); ++axis) {
        int64_t& size = longer[longer.GetDimNum() - shorter.GetDimNum() + axis];
        if (size == 1) {
            size = shorter[axis];
        } else if (shorter[axis] != 1 && shorter[axis] != size) {
            return false;
        }
    }
    *result = longer;
    return true;
}

bool BroadcastShape(const std::vector<const gert::Shape*>& shapes, gert::Shape* result) {
    gert::Shape all;
    for (const gert::Shape* shape : shapes) {
        if (shape == nullptr || !BroadcastShape(&all, shape, &all)) {
            return false;
        }
    }
    *result = all;
    return true;
}

std::string ToString(const gert::Shape& shape) {
    std::string text;
    for (size_t axis = 0; axis < shape.GetDimNum(); ++axis) {
        text += (axis == 0 ? "" : ", ") + std::to_string(shape[axis]);
    }
    return "[" + text + "]";
}

ge::graphStatus InferShape4Elewise(gert::InferShapeContext* context) {
    for (size_t output = 0; output < context->GetComputeNodeOutputNum(); ++output) {
        *context->GetOutputShape(output) = *context->GetInputShape(0);
    }
    return ge::GRAPH_SUCCESS;
}

ge::graphStatus InferShape4Broadcast(gert::InferShapeContext* context, size_t inputCount) {
    std::vector<const gert::Shape*> shapes(inputCount);
    for (size_t input = 0; input < inputCount; ++input) {
        shapes[input] = context->GetInputShape(input);
    }
    return BroadcastShape(shapes, context->GetOutputShape(0)) ? ge::GRAPH_SUCCESS : ge::GRAPH_FAILED;
}

ge::graphStatus InferShape4Broadcast(gert::InferShapeContext* context) {
    return InferShape4Broadcast(context, context->GetComputeNodeInputNum());
}

ge::graphStatus Reduced(const gert::Shape& shape, const std::vector<int64_t>& axes, bool keep, gert::Shape& result) {
    const auto rank = static_cast<int64_t>(shape.GetDimNum());
    const int64_t bound = std::max<int64_t>(rank, 1);
    if (std::any_of(axes.begin(), axes.end(), [bound](int64_t axis) { return axis < -bound || axis >= bound; })) {
        return ge::GRAPH_FAILED;
    }
    gert::Shape left;
    for (int64_t axis = 0; axis < rank; ++axis) {
        if (std::none_of(axes.begin(), axes.end(), [=](int64_t given) { return (given + rank) % rank == axis; })) {
            left.AppendDim(shape[axis]);
        } else if (keep) {
            left.AppendDim(1);
        }
    }
    result = left;
    return ge::GRAPH_SUCCESS;
}

bool ReadIntegers(const gert::Tensor* tensor, std::vector<int64_t>& values) {
    if (tensor == nullptr || tensor->GetAddr() == nullptr) {
        return false;
    }
    const int bytes = ge::GetSizeByDataType(tensor->GetDataType());
    if (bytes == sizeof(int32_t)) {
        values.assign(tensor->GetData<int32_t>(), tensor->GetData<int32_t>() + tensor->GetShapeSize());
    } else if (bytes == sizeof(int64_t)) {
        values.assign(tensor->GetData<int64_t>(), tensor->GetData<int64_t>() + tensor->GetShapeSize());
    }
    return bytes == sizeof(int32_t) || bytes == sizeof(int64_t);
}

ge::graphStatus InferShape4Reduce(gert::InferShapeContext* context) {
    std::vector<int64_t> axes;
    if (!ReadIntegers(context->GetInputTensor(1), axes)) {
        return ge::GRAPH_FAILED;
    }
    const bool* keep = context->GetAttrs()->GetBool(0);
    return Reduced(*context->GetInputShape(0), axes, keep != nullptr && *keep, *context->GetOutputShape(0));
}

}  // namespace Ops::Base
