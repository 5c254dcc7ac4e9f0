// A tensor as the host sees it: a shape, a dtype and a format, and values only where the case states them.
#pragma once

#include <vector>

#include "report.h"
#include "shape.h"

namespace gert {

class StorageFormat {
  public:
    explicit StorageFormat(ge::Format format) : format_(format) {}
    ge::Format GetOriginFormat() const { return format_; }
    ge::Format GetStorageFormat() const { return format_; }

  private:
    ge::Format format_;
};

class CompileTimeTensorDesc {
  public:
    CompileTimeTensorDesc(ge::DataType type, ge::Format format) : type_(type), format_(format) {}
    ge::DataType GetDataType() const { return type_; }
    const StorageFormat& GetFormat() const { return format_; }
    ge::Format GetOriginFormat() const { return format_.GetOriginFormat(); }
    ge::Format GetStorageFormat() const { return format_.GetStorageFormat(); }
    void SetDataType(ge::DataType type) { type_ = type; }

  private:
    ge::DataType type_;
    StorageFormat format_;
};

enum TensorPlacement : uint8_t { kOnDeviceHbm, kOnHost, kFollowing, kOnDeviceP2p, kTensorPlacementEnd };

class Tensor : public CompileTimeTensorDesc {
  public:
    Tensor(size_t position, ge::DataType type, ge::Format format, const Shape& shape, const void* values)
        : CompileTimeTensorDesc(type, format), position_(position), values_(values) {
        shape_.MutableOriginShape() = shape;
        shape_.MutableStorageShape() = shape;
    }

    const StorageShape& GetShape() const { return shape_; }
    const Shape& GetOriginShape() const { return shape_.GetOriginShape(); }
    const Shape& GetStorageShape() const { return shape_.GetStorageShape(); }
    Shape& MutableOriginShape() { return shape_.MutableOriginShape(); }
    Shape& MutableStorageShape() { return shape_.MutableStorageShape(); }
    int64_t GetShapeSize() const { return GetStorageShape().GetShapeSize(); }
    size_t GetSize() const { return static_cast<size_t>(ge::GetSizeInBytes(GetShapeSize(), GetDataType())); }
    TensorPlacement GetPlacement() const { return values_ != nullptr ? kOnHost : kOnDeviceHbm; }

    const void* GetAddr() const {
        if (values_ == nullptr) {
            tilescope::host::ValuesMissing(position_);
        }
        return values_;
    }
    template <typename T>
    const T* GetData() const {
        return static_cast<const T*>(GetAddr());
    }

  private:
    size_t position_;
    StorageShape shape_;
    const void* values_;
};

}  // namespace gert
