// TPipe, and the queues, buffers and pools that it lays out in a core's memories.
#ifndef TILESCOPE_KERNEL_BUFFERS_H
#define TILESCOPE_KERNEL_BUFFERS_H

#include <cstdint>

#include "runtime_calls.h"
#include "sync.h"
#include "tensors.h"

namespace tilescope {

using AscendC::TPosition;

// Of a queue's buffers.
constexpr Memory MemoryBetween(TPosition from, TPosition to) {
    return MemoryAt(to == TPosition::GM || MemoryAt(from) == Memory::kL0C ? from : to);
}

// The pipe that fills a queue's buffers, and the one that empties them.
constexpr Route RouteOf(TPosition from, TPosition to) {
    // clang-format off
    switch (MemoryBetween(from, to)) {
        case Memory::kUb: break;
        case Memory::kL1: return {Pipe::kLoad, to == TPosition::GM ? Pipe::kStore : Pipe::kLoadL0};
        case Memory::kL0C: return {Pipe::kCube, Pipe::kFix};
        case Memory::kFixpipe: return {Pipe::kFix, Pipe::kFix};
        default: return {Pipe::kLoadL0, Pipe::kCube};
    }
    // clang-format on
    const bool passes_through = from == TPosition::VECIN && to == TPosition::VECOUT;
    const bool turns_back = from == TPosition::VECOUT && to == TPosition::VECIN;
    if (turns_back) {
        return {Pipe::kStore, Pipe::kLoad};
    }
    return {from == TPosition::GM || passes_through ? Pipe::kLoad : Pipe::kVector,
            to == TPosition::GM || passes_through ? Pipe::kStore : Pipe::kVector};
}

}  // namespace tilescope

namespace AscendC {

// A queue's mask may point to one. It only helps the vendor's compiler.
struct TQueConfig {
    bool nd2nz = false;
    bool nz2nd = false;
    bool scmBlockGroup = false;
    uint32_t bufferLen = 0;
    uint32_t bufferNumber = 0;
    uint32_t consumerSize = 0;
    TPosition consumer[8] = {};
    bool enableStaticEvtId = false;
    bool enableLoopQueue = false;
};

template <TPosition from, TPosition to, int32_t depth, auto mask = 0>
class TQueBind {
  public:
    static constexpr tilescope::Memory kMemory = tilescope::MemoryBetween(from, to);

    template <typename T>
    LocalTensor<T> AllocTensor(TILESCOPE_SITE) {
        return LocalTensor<T>(tilescope::Allocate(TILESCOPE_CALL, id_));
    }
    template <typename T>
    void AllocTensor(LocalTensor<T>& tensor, TILESCOPE_SITE) {
        tensor = AllocTensor<T>(site);
    }
    template <typename T>
    bool EnQue(const LocalTensor<T>& tensor, TILESCOPE_SITE) {
        return EnQue<from, to, T>(tensor, site);
    }
    template <TPosition source, TPosition target, typename T>
    bool EnQue(const LocalTensor<T>& tensor, TILESCOPE_SITE) {
        tilescope::Enqueue(TILESCOPE_CALL, id_, tensor.place, tilescope::RouteOf(source, target));
        return true;
    }
    template <typename T>
    LocalTensor<T> DeQue(TILESCOPE_SITE) {
        return LocalTensor<T>(tilescope::Dequeue(TILESCOPE_CALL, id_));
    }
    template <TPosition source, TPosition target, typename T>
    LocalTensor<T> DeQue(TILESCOPE_SITE) {
        return DeQue<T>(site);
    }
    template <typename T>
    void DeQue(LocalTensor<T>& tensor, TILESCOPE_SITE) {
        tensor = DeQue<T>(site);
    }
    template <typename T>
    void FreeTensor(const LocalTensor<T>& tensor, TILESCOPE_SITE) {
        tilescope::Release(TILESCOPE_CALL, id_, tensor.place);
    }
    int32_t GetTensorCountInQue() const { return tilescope::QueuedCount(id_); }
    bool HasTensorInQue() const { return GetTensorCountInQue() > 0; }
    bool VacantInQue() const { return GetTensorCountInQue() < depth; }
    bool HasIdleBuffer() const { return tilescope::IdleCount(id_) > 0; }
    void FreeAllEvent() { tilescope::DrainPipes(tilescope::Unplaced("FreeAllEvent")); }

    void Attach(const tilescope::Place& first_half, uint8_t halves) {
        id_ = tilescope::MakeQueue(first_half, halves, depth, tilescope::RouteOf(from, to));
    }

  private:
    int id_ = -1;
};

template <TPosition position, int32_t depth, auto mask = 0>
class TQue : public TQueBind<position == TPosition::VECIN ? TPosition::GM : position,
                             position == TPosition::VECOUT ? TPosition::GM : position, depth, mask> {};

// It is a queue too, as on the device, though few kernels use that.
template <TPosition position = TPosition::LCM>
class TBuf : public TQueBind<position, position, 0> {
  public:
    template <typename T>
    LocalTensor<T> Get() const {
        return LocalTensor<T>(place_);
    }
    template <typename T>
    LocalTensor<T> Get(uint32_t count) const {
        return GetWithOffset<T>(count, 0);
    }
    template <typename T>
    LocalTensor<T> GetWithOffset(uint32_t count, uint32_t bytes) const {
        return LocalTensor<T>(
            {place_.at + bytes, place_.slot, static_cast<uint32_t>(count * sizeof(T) / tilescope::kSharing<T>)});
    }

    void Attach(const tilescope::Place& place, uint8_t halves = 1) {
        place_ = place;
        TQueBind<position, position, 0>::Attach(place, halves);
    }

  private:
    tilescope::Place place_;
};

}  // namespace AscendC

namespace tilescope {

// What TPipe and TBufPool have in common. Each hands out bytes from its own Next(memory).
template <typename Owner>
class Allocator {
  public:
    template <typename Queue>
    bool InitBuffer(Queue& queue, int64_t num, int64_t len, TILESCOPE_SITE) {
        queue.Attach(
            Reserve(TILESCOPE_CALL, Queue::kMemory, Cursor(Queue::kMemory), As<uint8_t>(num), As<uint32_t>(len)), num);
        return true;
    }
    template <TPosition position>
    bool InitBuffer(AscendC::TBuf<position>& buffer, int64_t len, TILESCOPE_SITE) {
        buffer.Attach(Reserve(TILESCOPE_CALL, MemoryAt(position), Cursor(MemoryAt(position)), {1}, As<uint32_t>(len)));
        return true;
    }
    template <typename Pool>
    bool InitBufPool(Pool& pool, uint32_t len) {
        pool.StartAt(Cursor(Pool::kMemory));
        Cursor(Pool::kMemory) += (int64_t{len} + 31) / 32 * 32;
        return true;
    }
    template <typename Pool, typename Shared>
    bool InitBufPool(Pool& pool, uint32_t /*len*/, Shared& shared) {
        pool.StartAt(shared.Start());
        return true;
    }

  private:
    friend Owner;
    Allocator() = default;
    int64_t& Cursor(Memory memory) { return static_cast<Owner*>(this)->Next(memory); }
};

}  // namespace tilescope

namespace AscendC {

class TPipe : public tilescope::Allocator<TPipe> {
  public:
    TPipe() { Init(); }
    void Init() {
        tilescope::PipeObject() = this;
        Reset();
    }
    void Reset() {
        tilescope::DrainPipes(tilescope::Unplaced("Reset"));
        tilescope::FreeAllBytes();
    }
    void Destroy() { Reset(); }
    void DestroyWithoutPipeAll() { tilescope::FreeAllBytes(); }

    TEventID FetchEventID(HardEvent event) {
        return static_cast<TEventID>(FreeEvent(tilescope::RouteOf(event), false));
    }
    template <HardEvent event>
    TEventID FetchEventID() {
        return FetchEventID(event);
    }
    template <HardEvent event>
    TEventID AllocEventID() {
        return static_cast<TEventID>(FreeEvent(tilescope::RouteOf(event), true));
    }
    template <HardEvent event>
    void ReleaseEventID(TEventID id) {
        ReleaseEvent(tilescope::RouteOf(event), id);
    }

    int64_t& Next(tilescope::Memory memory) { return tilescope::NextFreeByte(memory); }
};

template <TPosition position, uint32_t buffers = 4>
class TBufPool : public tilescope::Allocator<TBufPool<position, buffers>> {
  public:
    static constexpr tilescope::Memory kMemory = tilescope::MemoryAt(position);

    TBufPool() {}  // NOLINT(modernize-use-equals-default): `pool{}` must not name the base's private constructor
    void Reset() {
        tilescope::DrainPipes(tilescope::Unplaced("Reset"));
        next_ = start_;
    }

    void StartAt(int64_t at) { start_ = next_ = at; }
    int64_t Start() const { return start_; }
    int64_t& Next(tilescope::Memory /*memory*/) { return next_; }

  private:
    int64_t start_ = 0;
    int64_t next_ = 0;
};

enum class Hardware : uint8_t { GM, UB, L1, L0A, L0B, L0C, BIAS, FIXBUF };

template <Hardware hardware = Hardware::UB>
class LocalMemAllocator {
  public:
    template <typename T>
    LocalTensor<T> Alloc(uint32_t count, TILESCOPE_SITE) {
        constexpr auto memory = static_cast<tilescope::Memory>(static_cast<int>(hardware) - 1);
        return LocalTensor<T>(tilescope::Reserve(TILESCOPE_CALL, memory, next_, {1},
                                                 tilescope::As<uint32_t>(count * sizeof(T) / tilescope::kSharing<T>)));
    }
    template <typename T, uint32_t count>
    LocalTensor<T> Alloc(TILESCOPE_SITE) {
        return Alloc<T>(count, site);
    }
    template <TPosition position, typename T>
    LocalTensor<T> Alloc(uint32_t count, TILESCOPE_SITE) {
        return Alloc<T>(count, site);
    }
    template <TPosition position, typename T, uint32_t count>
    LocalTensor<T> Alloc(TILESCOPE_SITE) {
        return Alloc<position, T>(count, site);
    }
    uint32_t GetCurAddr() const { return next_; }

  private:
    int64_t next_ = 0;
};

template <typename T, TPosition position>
bool PopStackBuffer(LocalTensor<T>& tensor, TILESCOPE_SITE) {
    tensor = LocalTensor<T>(tilescope::Spare(TILESCOPE_CALL, tilescope::MemoryAt(position)));
    return true;
}

}  // namespace AscendC

inline AscendC::TPipe* GetTPipePtr() { return static_cast<AscendC::TPipe*>(tilescope::PipeObject()); }

namespace AscendC {
using ::GetTPipePtr;
}

#endif
