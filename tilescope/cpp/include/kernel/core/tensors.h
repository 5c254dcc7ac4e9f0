// LocalTensor, GlobalTensor and lists of tensors.
#ifndef TILESCOPE_KERNEL_TENSORS_H
#define TILESCOPE_KERNEL_TENSORS_H

#include <cstdint>

#include "runtime_calls.h"

namespace tilescope {

void NoteElement(const void* address, Type element);  // which tells what a byte pointer leads to

// `src0 + src1` or `src0 < src1`, until it is assigned.
template <typename Operation>
struct Expression {
    Operand first;
    Operand second;
    Operation operation;

    // A constructor, or `tensor = {}` could mean one of these.
    Expression(const Operand& left, const Operand& right, Operation what)
        : first(left), second(right), operation(what) {}
};

}  // namespace tilescope

namespace AscendC {

// clang-format off
enum class TPosition : uint8_t {
    GM, A1, A2, B1, B2, C1, C2, CO1, CO2, VECIN, VECOUT, VECCALC, LCM = VECCALC, SPM, SHM = SPM, TSCM, C2PIPE2GM,
    C2PIPE2LOCAL, MAX
};
// clang-format on

}  // namespace AscendC

namespace tilescope {

constexpr Memory MemoryAt(AscendC::TPosition position) {
    using At = AscendC::TPosition;
    // clang-format off
    switch (position) {
        case At::A1: case At::B1: case At::C1: case At::TSCM: case At::SPM: return Memory::kL1;
        case At::A2: return Memory::kL0A;
        case At::B2: return Memory::kL0B;
        case At::CO1: return Memory::kL0C;
        case At::C2: return Memory::kBias;
        case At::C2PIPE2GM: return Memory::kFixpipe;
        default: return Memory::kUb;
    }
    // clang-format on
}

}  // namespace tilescope

namespace AscendC {

using QuePosition = TPosition;
using TTagType = int32_t;

enum class DataFormat : uint8_t { ND, NZ, NCHW, NC1HWC0, NHWC, NCDHW, NDC1HWC0, FRACTAL_Z_3D };
enum class CacheMode : uint8_t { CACHE_MODE_DISABLE, CACHE_MODE_NORMAL, CACHE_MODE_LAST, CACHE_MODE_PERSISTENT = 4 };
enum class CacheRwMode : uint8_t { READ = 1, WRITE, RW };

struct ShapeInfo {
    static constexpr int kMostDimensions = 8;
    uint8_t shapeDim = 0;
    uint8_t originalShapeDim = 0;
    uint32_t shape[kMostDimensions] = {};
    uint32_t originalShape[kMostDimensions] = {};
    DataFormat dataFormat = DataFormat::ND;

    ShapeInfo() = default;
    ShapeInfo(uint8_t rank, const uint32_t sizes[], DataFormat format = DataFormat::ND)
        : ShapeInfo(rank, sizes, rank, sizes, format) {}
    ShapeInfo(uint8_t rank, const uint32_t sizes[], uint8_t original_rank, const uint32_t original[], DataFormat format)
        : shapeDim(rank), originalShapeDim(original_rank), dataFormat(format) {
        for (int axis = 0; axis < kMostDimensions; ++axis) {
            shape[axis] = axis < rank ? sizes[axis] : 0;
            originalShape[axis] = axis < original_rank ? original[axis] : 0;
        }
    }
};

inline int GetShapeSize(const ShapeInfo& info) {
    int size = 1;
    for (int axis = 0; axis < info.shapeDim; ++axis) {
        size *= static_cast<int>(info.shape[axis]);
    }
    return size;
}

template <typename T>
class LocalTensor : public tilescope::Operand {
  public:
    using PrimType = T;

    LocalTensor() : LocalTensor(tilescope::Place{}) {}
    explicit LocalTensor(const tilescope::Place& where)
        : Operand{Kind::kTensor, tilescope::kTypeOf<T>, sizeof(T), where} {}
    LocalTensor(TPosition position, uint32_t address, uint32_t count, TILESCOPE_SITE) : LocalTensor() {
        place = tilescope::PlaceAt(TILESCOPE_CALL, tilescope::MemoryAt(position), address,
                                   count * sizeof(T) / tilescope::kSharing<T>);
    }

    LocalTensor& operator=(const tilescope::Expression<tilescope::Op>& work) {
        Compute(tilescope::Unplaced("operator="), work.operation, tilescope::Count(GetSize()), *this, work.first,
                work.second);
        return *this;
    }
    LocalTensor& operator=(const tilescope::Expression<tilescope::Relation>& work) {
        const tilescope::Lanes lanes = tilescope::Count(work.first.place.bytes / work.first.size);
        CompareLanes(tilescope::Unplaced("operator="), work.operation, lanes, *this, work.first, work.second);
        return *this;
    }
    LocalTensor operator[](uint32_t offset) const {
        const uint32_t skipped = offset * sizeof(T) / tilescope::kSharing<T>;  // wraps, so that -1 steps back
        const uint32_t left = skipped < place.bytes ? place.bytes - skipped : 0;
        return LocalTensor({place.at + static_cast<int32_t>(skipped), place.slot, left});
    }
    T& operator()(uint32_t index) const {
        return *static_cast<T*>(tilescope::LocalElement(tilescope::Unplaced("operator()"), *this, index));
    }
    T GetValue(uint32_t index, TILESCOPE_SITE) const {
        T value;
        tilescope::ReadLocal(TILESCOPE_CALL, *this, index, &value);
        return value;
    }
    template <typename U = T>
    void SetValue(uint32_t index, U value, TILESCOPE_SITE) const {
        const T element = static_cast<T>(value);
        tilescope::WriteLocal(TILESCOPE_CALL, *this, index, &element);
    }
    template <typename U>
    LocalTensor<U> ReinterpretCast() const {
        return LocalTensor<U>(place);
    }
    template <typename U>
    void SetAddrWithOffset(const LocalTensor<U>& source, uint32_t offset) {
        place = source[offset].place;
    }
    uint64_t GetPhyAddr(uint32_t offset = 0) const {
        return reinterpret_cast<uint64_t>(tilescope::AddressOf((*this)[offset].place));
    }
    uint32_t GetSize() const { return place.bytes * tilescope::kSharing<T> / sizeof(T); }
    uint32_t GetLength() const { return place.bytes; }
    void SetSize(uint32_t count) { place.bytes = count * sizeof(T) / tilescope::kSharing<T>; }
    void SetBufferLen(uint32_t bytes) { place.bytes = bytes; }
    void SetUserTag(TTagType tag) const { tilescope::TagOf(place) = tag; }
    TTagType GetUserTag() const { return tilescope::TagOf(place); }
    int32_t GetPosition() const {
        const tilescope::Route route = tilescope::RouteOfBuffer(place);
        const TPosition unloaded = route.to == tilescope::Pipe::kStore ? TPosition::VECOUT : TPosition::VECCALC;
        return static_cast<int32_t>(route.from == tilescope::Pipe::kLoad ? TPosition::VECIN : unloaded);
    }
    void SetShapeInfo(const ShapeInfo& shape) { shape_ = shape; }
    ShapeInfo GetShapeInfo() const { return shape_; }

  private:
    ShapeInfo shape_;
};

template <typename T>
class GlobalTensor : public tilescope::Global {
  public:
    using PrimType = T;
    T* address_ = nullptr;  // public in CANN, whose samples for chips without DataCopyPad store through it

    void SetGlobalBuffer(const T* buffer, uint64_t count = 0) {
        home = reinterpret_cast<uint8_t*>(const_cast<std::remove_cv_t<T>*>(buffer));
        offset = 0;
        reads_past_l2 = false;
        count_ = count;
        address_ = GetPhyAddr();
        tilescope::NoteElement(home, tilescope::kTypeOf<T>);
    }
    GlobalTensor operator[](uint64_t index) const {
        GlobalTensor later = *this;
        later.offset += index * sizeof(T) / tilescope::kSharing<T>;
        later.count_ -= index < count_ ? index : count_;
        later.address_ = later.GetPhyAddr();
        return later;
    }
    T& operator()(uint64_t index) const { return *GetPhyAddr(index); }
    T GetValue(uint64_t index, TILESCOPE_SITE) const {
        std::remove_cv_t<T> value;
        tilescope::ReadGlobal(TILESCOPE_CALL, {home, offset + (index * sizeof(T))}, sizeof(T), &value);
        return value;
    }
    void SetValue(uint64_t index, T value, TILESCOPE_SITE) const {
        tilescope::WriteGlobal(TILESCOPE_CALL, {home, offset + (index * sizeof(T))}, sizeof(T), &value);
    }
    T* GetPhyAddr(uint64_t index = 0) const { return reinterpret_cast<T*>(home + offset + (index * sizeof(T))); }
    uint64_t GetSize() const { return count_; }
    template <typename U>
    GlobalTensor<U> ReinterpretCast() const {
        GlobalTensor<U> other;
        other.SetGlobalBuffer(reinterpret_cast<U*>(GetPhyAddr()), count_ * sizeof(T) / sizeof(U));
        return other;
    }
    template <CacheRwMode way = CacheRwMode::RW>
    void SetL2CacheHint(CacheMode mode) {
        reads_past_l2 = way == CacheRwMode::WRITE ? reads_past_l2 : mode == CacheMode::CACHE_MODE_DISABLE;
    }
    void SetShapeInfo(const ShapeInfo& shape) { shape_ = shape; }
    ShapeInfo GetShapeInfo() const { return shape_; }

  private:
    ShapeInfo shape_;
    uint64_t count_ = 0;
};

template <typename T>
class TensorDesc {
  public:
    void SetShapeAddr(uint64_t* sizes) { sizes_ = sizes; }
    uint64_t GetDim() const { return rank_; }
    uint64_t GetIndex() const { return index_; }
    uint64_t GetShape(uint32_t axis) const { return sizes_[axis]; }
    T* GetDataPtr() const { return data_; }
    GlobalTensor<T> GetDataObj() const {
        uint64_t count = 1;
        for (uint64_t axis = 0; axis < rank_; ++axis) {
            count *= sizes_[axis];
        }
        GlobalTensor<T> tensor;
        tensor.SetGlobalBuffer(data_, count);
        return tensor;
    }

  private:
    friend class ListTensorDesc;
    uint64_t* sizes_ = nullptr;
    uint64_t rank_ = 0;
    uint64_t index_ = 0;
    T* data_ = nullptr;
};

// The table's words are: the byte offset of the pointers; for each tensor its rank (low half), then its sizes; the
// pointers. The high half of the first tensor's rank is the number of tensors.
class ListTensorDesc {
  public:
    ListTensorDesc() = default;
    ListTensorDesc(void* table, uint32_t /*length*/ = 0, uint32_t /*count*/ = 0) { Init(table); }
    void Init(void* table, uint32_t /*length*/ = 0, uint32_t /*count*/ = 0) { words_ = static_cast<uint64_t*>(table); }
    uint32_t GetSize() const { return words_[1] >> 32U; }

    template <typename T>
    T* GetDataPtr(uint32_t index) const {
        return reinterpret_cast<T**>(words_ + (words_[0] / sizeof(uint64_t)))[index];
    }
    template <typename T>
    void GetDesc(TensorDesc<T>& desc, uint32_t index) const {
        const uint64_t* entry = words_ + 1;
        for (uint32_t before = 0; before < index; ++before) {
            entry += 1 + static_cast<uint32_t>(*entry);
        }
        desc.rank_ = static_cast<uint32_t>(*entry);
        desc.index_ = index;
        desc.data_ = GetDataPtr<T>(index);
        for (uint64_t axis = 0; axis < desc.rank_; ++axis) {
            desc.sizes_[axis] = entry[1 + axis];
        }
    }

  private:
    uint64_t* words_ = nullptr;
};

}  // namespace AscendC

#endif
