// Waits between pipes and between cores.
#ifndef TILESCOPE_KERNEL_SYNC_H
#define TILESCOPE_KERNEL_SYNC_H

#include <cstdint>

#include "refusals.h"
#include "runtime_calls.h"
#include "tensors.h"

enum pipe_t : uint8_t { PIPE_S, PIPE_V, PIPE_MTE2, PIPE_MTE3, PIPE_M, PIPE_MTE1, PIPE_FIX, PIPE_ALL };
enum event_t : uint8_t { EVENT_ID0, EVENT_ID1, EVENT_ID2, EVENT_ID3, EVENT_ID4, EVENT_ID5, EVENT_ID6, EVENT_ID7 };

namespace tilescope {

constexpr Pipe PipeOf(unsigned pipe) { return pipe < PIPE_ALL ? static_cast<Pipe>(pipe) : Pipe::kAll; }

}  // namespace tilescope

inline void pipe_barrier(pipe_t pipe, TILESCOPE_SITE) {
    if (pipe == PIPE_ALL) {
        tilescope::DrainPipes({site, "PipeBarrier"});
    } else {
        tilescope::DrainPipe(tilescope::PipeOf(pipe));
    }
}
inline void set_flag(pipe_t from, pipe_t to, int64_t event, TILESCOPE_SITE) {
    tilescope::Signal(TILESCOPE_CALL, {tilescope::PipeOf(from), tilescope::PipeOf(to)}, event);
}
inline void wait_flag(pipe_t from, pipe_t to, int64_t event, TILESCOPE_SITE) {
    tilescope::Await(TILESCOPE_CALL, {tilescope::PipeOf(from), tilescope::PipeOf(to)}, event);
}

namespace AscendC {

using TEventID = int8_t;

// The two hexadecimal digits are the pipes.
// clang-format off
enum class HardEvent : uint8_t {
    S_V = 0x01, S_MTE2 = 0x02, S_MTE3 = 0x03,
    V_S = 0x10, V_V = 0x11, V_MTE2 = 0x12, V_MTE3 = 0x13,
    MTE2_S = 0x20, MTE2_V = 0x21, MTE2_MTE2 = 0x22, MTE2_MTE3 = 0x23,
    MTE3_S = 0x30, MTE3_V = 0x31, MTE3_MTE2 = 0x32, MTE3_MTE3 = 0x33,
    MTE2_MTE1 = 0x25, MTE1_MTE2 = 0x52, MTE1_M = 0x54, M_MTE1 = 0x45, M_FIX = 0x46, FIX_M = 0x64,
    MTE2_M = 0x24, M_MTE2 = 0x42, MTE2_FIX = 0x26, FIX_MTE2 = 0x62, MTE1_FIX = 0x56, FIX_MTE1 = 0x65,
    MTE3_MTE1 = 0x35, MTE1_MTE3 = 0x53, MTE3_FIX = 0x36, FIX_MTE3 = 0x63, M_S = 0x40, FIX_S = 0x60, FIX_FIX = 0x66,
    M_V = 0x41, V_M = 0x14, MTE1_V = 0x51, V_MTE1 = 0x15, FIX_V = 0x61, V_FIX = 0x16,
    MAX = 0x77
};
// clang-format on
enum class MemDsbT : uint8_t { ALL, DDR, UB, SEQ };
enum class CacheLine : uint8_t { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum class DcciDst : uint8_t { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };

}  // namespace AscendC

namespace tilescope {

constexpr Route RouteOf(AscendC::HardEvent event) {
    return {PipeOf(static_cast<unsigned>(event) / 16), PipeOf(static_cast<unsigned>(event) % 16)};
}

}  // namespace tilescope

namespace AscendC {

template <HardEvent event>
void SetFlag(int32_t id, TILESCOPE_SITE) {
    tilescope::Signal(TILESCOPE_CALL, tilescope::RouteOf(event), id);
}
template <HardEvent event>
void WaitFlag(int32_t id, TILESCOPE_SITE) {
    tilescope::Await(TILESCOPE_CALL, tilescope::RouteOf(event), id);
}
template <pipe_t pipe>
void PipeBarrier(TILESCOPE_SITE) {
    if constexpr (pipe == PIPE_S) {
        tilescope::refused::scalar_barrier();
    }
    pipe_barrier(pipe, site);
}

template <pipe_t from, pipe_t to>
class TQueSync {
  public:
    void SetFlag(TEventID id, TILESCOPE_SITE) { set_flag(from, to, id, site); }
    void WaitFlag(TEventID id, TILESCOPE_SITE) { wait_flag(from, to, id, site); }
};

using MutexID = uint8_t;
struct Mutex {
    template <pipe_t pipe>
    static void Lock(MutexID id, TILESCOPE_SITE) {
        LockMutex(TILESCOPE_CALL, tilescope::PipeOf(pipe), id);
    }
    template <pipe_t pipe>
    static void Unlock(MutexID id, TILESCOPE_SITE) {
        UnlockMutex(TILESCOPE_CALL, tilescope::PipeOf(pipe), id);
    }
};
inline MutexID AllocMutexID(TILESCOPE_SITE) { return TakeMutex(TILESCOPE_CALL); }
inline void ReleaseMutexID(MutexID id) { tilescope::GiveMutexBack(id); }

struct SyncAllConfig {
    pipe_t triggerPipe = PIPE_ALL;
    pipe_t waitPipe = PIPE_ALL;
};
inline constexpr SyncAllConfig DEFAULT_SYNC_ALL_CONFIG{};

template <bool isAIVOnly = true, const SyncAllConfig& config = DEFAULT_SYNC_ALL_CONFIG>
void SyncAll(TILESCOPE_SITE) {
    tilescope::WaitForCores(TILESCOPE_CALL, !isAIVOnly);
}
template <bool isAIVOnly = true>
void SyncAll(const GlobalTensor<int32_t>& flags, const LocalTensor<int32_t>& /*scratch*/, int32_t usedCores = 0,
             TILESCOPE_SITE) {
    if (!tilescope::OnCube()) {
        tilescope::WaitThroughFlags(TILESCOPE_CALL, flags, usedCores);
    }
}

template <MemDsbT>
void DataSyncBarrier(TILESCOPE_SITE) {
    tilescope::DrainPipes(TILESCOPE_CALL);
}

template <typename T, CacheLine lines, DcciDst = DcciDst::CACHELINE_OUT>
void DataCacheCleanAndInvalid(const GlobalTensor<T>& tensor) {
    lines == CacheLine::ENTIRE_DATA_CACHE ? tilescope::CleanCache() : tilescope::CleanCacheLine(tensor.GetPhyAddr());
}
template <typename T, CacheLine lines, DcciDst target = DcciDst::CACHELINE_UB>
void DataCacheCleanAndInvalid(const LocalTensor<T>& /*tensor*/) {
    if (lines == CacheLine::ENTIRE_DATA_CACHE && target != DcciDst::CACHELINE_UB) {
        tilescope::CleanCache();
    }
}
template <typename T>
void DataCachePreload(const GlobalTensor<uint64_t>& /*tensor*/, T /*offset*/) {}
inline void ICachePreLoad(int64_t /*length*/) {}
inline void Barrier() {}  // only for the compiler
inline void InitSocState() {}
template <auto... options>
void SetNextTaskStart() {}
template <bool force = false>
void WaitPreTaskEnd() {}
template <int count = 1>
void Nop() {}
inline void MetricsProfStart() {}
inline void MetricsProfStop() {}

}  // namespace AscendC

#endif
