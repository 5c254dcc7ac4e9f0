// TPipe, and the queues, buffers and pools that it lays out in a core's memories.
#ifndef TILESCOPE_KERNEL_BUFFERS_H
#define TILESCOPE_KERNEL_BUFFERS_H

#include <cstdint>
#include <tuple>

#include "refusals.h"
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

// Where a pool of the kernel's own puts one buffer: its address and length.
using Handle = int64_t[2];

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
        if constexpr (kIsInPlace) {
            tilescope::refused::queue_depth();
        }
        return LocalTensor<T>(tilescope::Allocate(TILESCOPE_CALL, id_));
    }
    template <typename T>
    void AllocTensor(LocalTensor<T>& tensor, TILESCOPE_SITE) {
        if constexpr (depth != 0) {
            tilescope::refused::queue_depth();
        }
        tensor = LocalTensor<T>(tilescope::Allocate(TILESCOPE_CALL, id_));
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
        if constexpr (kIsInPlace) {
            tilescope::refused::queue_depth();
        }
        return LocalTensor<T>(tilescope::Dequeue(TILESCOPE_CALL, id_));
    }
    template <TPosition source, TPosition target, typename T>
    LocalTensor<T> DeQue(TILESCOPE_SITE) {
        return DeQue<T>(site);
    }
    template <typename T>
    void DeQue(LocalTensor<T>& tensor, TILESCOPE_SITE) {
        if constexpr (depth != 0) {
            tilescope::refused::queue_depth();
        }
        tensor = LocalTensor<T>(tilescope::Dequeue(TILESCOPE_CALL, id_));
    }
    template <typename T>
    void FreeTensor(LocalTensor<T>& tensor, TILESCOPE_SITE) {
        tilescope::Release(TILESCOPE_CALL, id_, tensor.place);
    }
    template <typename T>
    void FreeTensor(const LocalTensor<T>& tensor, TILESCOPE_SITE) {
        tilescope::refused::free_const_tensor();
        tilescope::Release(TILESCOPE_CALL, id_, tensor.place);
    }
    int32_t GetTensorCountInQue() const { return tilescope::QueuedCount(id_); }
    bool HasTensorInQue() const { return GetTensorCountInQue() > 0; }
    bool VacantInQue() const { return GetTensorCountInQue() < depth; }
    bool HasIdleBuffer() const { return tilescope::IdleCount(id_) > 0; }
    void FreeAllEvent(TILESCOPE_SITE) { tilescope::FreeEvents(TILESCOPE_CALL, id_); }

    void InitStartBufHandle(tilescope::Handle* /*first*/, uint8_t num, uint32_t /*len*/) { halves_ = num; }
    void InitBufHandle(const void* /*pool*/, uint32_t index, tilescope::Handle* first, uint32_t at, uint32_t len,
                       TILESCOPE_SITE) {
        first[index][0] = at;
        first[index][1] = len;
        if (index + 1 == halves_) {
            Attach(ReserveAt(TILESCOPE_CALL, kMemory, first, halves_), halves_);
        }
    }

    void Attach(const tilescope::Place& first_half, uint8_t halves = 1) {
        place_ = first_half;
        id_ = tilescope::MakeQueue(first_half, halves, depth, tilescope::RouteOf(from, to));
    }

  private:
    template <TPosition>
    friend class TBuf;

    static constexpr bool kIsInPlace = depth == 0 && from != to;  // a TBuf has depth 0 too
    int id_ = -1;
    uint8_t halves_ = 0;
    tilescope::Place place_;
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
    LocalTensor<T> Get(uint32_t count, TILESCOPE_SITE) const {
        return Part<T>(TILESCOPE_CALL, count, 0);
    }
    template <typename T>
    LocalTensor<T> GetWithOffset(uint32_t count, uint32_t bytes, TILESCOPE_SITE) const {
        return Part<T>(TILESCOPE_CALL, count, bytes);
    }

  private:
    using TQueBind<position, position, 0>::place_;

    template <typename T>
    LocalTensor<T> Part(const tilescope::Call& call, uint32_t count, uint32_t offset) const {
        const uint32_t bytes = count * sizeof(T) / tilescope::kSharing<T>;
        if (place_.slot >= 0 && int64_t{offset} + bytes > place_.bytes) {
            GetsPastBuffer(call, int64_t{offset} + bytes, place_.bytes);
        }
        return LocalTensor<T>({place_.at + offset, place_.slot, bytes});
    }
};

}  // namespace AscendC

namespace tilescope {

// What TPipe and TBufPool have in common. Each hands out bytes from its own Space(memory).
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
    template <typename Queue, typename At, typename Length, typename... Others>
    bool InitBuffer(Queue& queue, const std::tuple<At, Length>& first, const Others&... others) {
        const int64_t parts[][2] = {
            {static_cast<int64_t>(std::get<0>(first)), static_cast<int64_t>(std::get<1>(first))},
            {static_cast<int64_t>(std::get<0>(others)), static_cast<int64_t>(std::get<1>(others))}...};
        queue.Attach(ReserveAt(Unplaced("InitBuffer"), Queue::kMemory, parts, 1 + sizeof...(others)),
                     1 + sizeof...(others));
        return true;
    }
    template <typename Pool>
    bool InitBufPool(Pool& pool, uint32_t len, TILESCOPE_SITE) {
        ReservePool(TILESCOPE_CALL, Cursor(Pool::kMemory), pool.Space(), len);
        return true;
    }
    template <typename Pool, typename Shared>
    bool InitBufPool(Pool& pool, uint32_t len, Shared& shared, TILESCOPE_SITE) {
        ReservePool(TILESCOPE_CALL, Cursor(Pool::kMemory), pool.Space(), len, &shared.Space());
        return true;
    }

  private:
    friend Owner;
    Allocator() = default;
    Arena& Cursor(Memory memory) { return static_cast<Owner*>(this)->Space(memory); }
};

}  // namespace tilescope

namespace AscendC {

class TPipe : public tilescope::Allocator<TPipe> {
  public:
    TPipe(TILESCOPE_SITE) { Init(site); }
    TPipe(const TPipe&) = default;
    TPipe& operator=(const TPipe&) = default;
    ~TPipe() { tilescope::EndPipe(this); }

    void Init(TILESCOPE_SITE) {
        tilescope::BeginPipe({site, "TPipe"}, this);
        Reset();
    }
    void Reset() {
        tilescope::DrainPipes(tilescope::Unplaced("Reset"));
        tilescope::EmptyPipe();
    }
    void Destroy() {
        Reset();
        tilescope::EndPipe(this);
    }
    void DestroyWithoutPipeAll() {
        tilescope::EmptyPipe();
        tilescope::EndPipe(this);
    }

    TEventID FetchEventID(HardEvent event, TILESCOPE_SITE) {
        return static_cast<TEventID>(FreeEvent(TILESCOPE_CALL, tilescope::RouteOf(event), false));
    }
    template <HardEvent event>
    TEventID FetchEventID(TILESCOPE_SITE) {
        return FetchEventID(event, site);
    }
    template <HardEvent event>
    TEventID AllocEventID(TILESCOPE_SITE) {
        return static_cast<TEventID>(FreeEvent(TILESCOPE_CALL, tilescope::RouteOf(event), true));
    }
    template <HardEvent event>
    void ReleaseEventID(TEventID id) {
        ReleaseEvent(tilescope::RouteOf(event), id);
    }

    tilescope::Arena& Space(tilescope::Memory memory) {
        tilescope::UsePipe(this);
        return tilescope::PipeArena(memory);
    }
};

template <TPosition position, uint32_t buffers = 4>
class TBufPool : public tilescope::Allocator<TBufPool<position, buffers>> {
  public:
    static constexpr tilescope::Memory kMemory = tilescope::MemoryAt(position);

    TBufPool() {}  // NOLINT(modernize-use-equals-default): `pool{}` must not name the base's private constructor
    void Reset() {
        tilescope::DrainPipes(tilescope::Unplaced("Reset"));
        Empty(kMemory, space_);
    }

    tilescope::Arena& Space(tilescope::Memory /*memory*/ = kMemory) { return space_; }

  private:
    tilescope::Arena space_{INT64_MAX, buffers};
};

// Makes a class of the kernel's own a pool, which then places its buffers itself.
#define EXTERN_IMPL_BUFPOOL(Name, position, most)                               \
  private:                                                                      \
    AscendC::TBufPool<position, most> pool_;                                    \
    tilescope::Handle handles_[most];                                           \
                                                                                \
  public:                                                                       \
    static constexpr tilescope::Memory kMemory = tilescope::MemoryAt(position); \
    tilescope::Arena& Space() { return pool_.Space(); }                         \
    void Init() {}                                                              \
    void Reset() { pool_.Reset(); }                                             \
    tilescope::Handle* GetBufHandle(uint8_t index) { return handles_ + index; } \
    uint32_t GetCurAddr() { return Space().next; }                              \
    void SetCurAddr(uint32_t at) { Space().next = at; }                         \
    uint8_t GetCurBufSize() { return Space().buffers; }                         \
    void SetCurBufSize(uint8_t count) { Space().buffers = count; }

enum class Hardware : uint8_t { GM, UB, L1, L0A, L0B, L0C, BIAS, FIXBUF };

template <Hardware hardware = Hardware::UB>
class LocalMemAllocator {
  public:
    template <typename T>
    LocalTensor<T> Alloc(uint32_t count, TILESCOPE_SITE) {
        constexpr auto memory = static_cast<tilescope::Memory>(static_cast<int>(hardware) - 1);
        return LocalTensor<T>(tilescope::Reserve(TILESCOPE_CALL, memory, space_, {1},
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
    uint32_t GetCurAddr() const { return space_.next; }

  private:
    tilescope::Arena space_;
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
