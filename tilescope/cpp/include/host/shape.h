// Shapes: gert's, which tilings read, and ge's, which the high-level API's size functions take.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <limits>
#include <vector>

#include "types.h"

namespace gert {

class Shape {
  public:
    static constexpr size_t kMaxDimNum = 25;
    static constexpr int64_t kInvalidDimValue = std::numeric_limits<int64_t>::min();

    Shape() = default;
    Shape(const std::initializer_list<int64_t>& dims) {
        for (const int64_t dim : dims) {
            AppendDim(dim);
        }
    }

    size_t GetDimNum() const { return rank_; }
    bool IsScalar() const { return rank_ == 0; }
    int64_t GetDim(size_t axis) const { return axis < kMaxDimNum ? dims_[axis] : kInvalidDimValue; }
    const int64_t& operator[](size_t axis) const { return dims_[axis]; }
    int64_t& operator[](size_t axis) { return dims_[axis]; }

    int64_t GetShapeSize() const {
        int64_t size = 1;
        for (size_t axis = 0; axis < rank_; ++axis) {
            if (__builtin_mul_overflow(size, dims_[axis], &size)) {
                return kInvalidDimValue;
            }
        }
        return size;
    }

    void SetScalar() { SetDimNum(0); }
    void SetDimNum(size_t rank) {
        rank_ = std::min(rank, kMaxDimNum);
        blank_ = false;
    }
    void SetDim(size_t axis, int64_t size) {
        if (axis < kMaxDimNum) {
            dims_[axis] = size;
            SetDimNum(std::max(rank_, axis + 1));
        }
    }
    Shape& AppendDim(int64_t size) {
        SetDim(rank_, size);
        return *this;
    }

    bool operator==(const Shape& other) const {
        return rank_ == other.rank_ && std::equal(dims_, dims_ + rank_, other.dims_);
    }
    bool operator!=(const Shape& other) const { return !(*this == other); }

    // Tilescope's own: a blank shape tells an output that inference left alone from a scalar.
    static Shape Blank() {
        Shape shape;
        shape.blank_ = true;
        return shape;
    }
    bool IsBlank() const { return blank_; }

  private:
    size_t rank_ = 0;
    int64_t dims_[kMaxDimNum] = {};
    bool blank_ = false;
};

// Of a view. Every input here is contiguous, and has none.
class Stride : public Shape {
  public:
    using Shape::Shape;
    int64_t GetStride(size_t axis) const { return GetDim(axis); }
    void SetStride(size_t axis, int64_t stride) { SetDim(axis, stride); }
    void AppendStride(int64_t stride) { AppendDim(stride); }
};

class StorageShape {
  public:
    StorageShape() = default;
    StorageShape(const std::initializer_list<int64_t>& origin, const std::initializer_list<int64_t>& storage)
        : origin_(origin), storage_(storage) {}

    const Shape& GetOriginShape() const { return origin_; }
    const Shape& GetStorageShape() const { return storage_; }
    const Shape& GetShape() const { return origin_; }
    Shape& MutableOriginShape() { return origin_; }
    Shape& MutableStorageShape() { return storage_; }
    bool operator==(const StorageShape& other) const { return origin_ == other.origin_ && storage_ == other.storage_; }
    bool operator!=(const StorageShape& other) const { return !(*this == other); }

  private:
    Shape origin_;
    Shape storage_;
};

template <typename T>
class Range {
  public:
    Range() = default;
    explicit Range(T* both) : min_(both), max_(both) {}
    Range(T* min, T* max) : min_(min), max_(max) {}
    T* GetMin() const { return min_; }
    T* GetMax() const { return max_; }
    void SetMin(T* min) { min_ = min; }
    void SetMax(T* max) { max_ = max; }

  private:
    T* min_ = nullptr;
    T* max_ = nullptr;
};

}  // namespace gert

namespace ge {

class Shape {
  public:
    Shape() = default;
    explicit Shape(const std::vector<int64_t>& dims) : dims_(dims) {}

    size_t GetDimNum() const { return dims_.size(); }
    int64_t GetDim(size_t axis) const { return axis < dims_.size() ? dims_[axis] : 0; }
    std::vector<int64_t> GetDims() const { return dims_; }
    graphStatus SetDim(size_t axis, int64_t size) {
        if (axis >= dims_.size()) {
            return GRAPH_FAILED;
        }
        dims_[axis] = size;
        return GRAPH_SUCCESS;
    }
    int64_t GetShapeSize() const {
        int64_t size = dims_.empty() ? 0 : 1;
        for (const int64_t dim : dims_) {
            size *= dim;
        }
        return size;
    }

  private:
    std::vector<int64_t> dims_;
};

}  // namespace ge
