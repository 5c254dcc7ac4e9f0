// Waits of one core for another.
#ifndef TILESCOPE_KERNEL_CROSS_CORE_H
#define TILESCOPE_KERNEL_CROSS_CORE_H

#include <cstdint>

#include "runtime_calls.h"
#include "sync.h"
#include "tensors.h"

namespace tilescope {

// Each event has a flag of eight words for each core.
inline int64_t FlagIndex(bool is_vector_only, int64_t block, int64_t event) {
    return 8 * ((BlockCount() * (is_vector_only ? 1 : 2) * event) + block);
}

}  // namespace tilescope

namespace AscendC {

template <bool isAIVOnly = true>
void IBSet(const GlobalTensor<int32_t>& flags, const LocalTensor<int32_t>& scratch, int32_t blockIdx, int32_t eventID,
           TILESCOPE_SITE) {
    tilescope::SignalBlockFlag(TILESCOPE_CALL, flags[tilescope::FlagIndex(isAIVOnly, blockIdx, eventID)], scratch);
}
template <bool isAIVOnly = true>
void IBWait(const GlobalTensor<int32_t>& flags, const LocalTensor<int32_t>& scratch, int32_t blockIdx, int32_t eventID,
            TILESCOPE_SITE) {
    tilescope::AwaitBlockFlag(TILESCOPE_CALL, flags[tilescope::FlagIndex(isAIVOnly, blockIdx, eventID)], scratch);
}

template <uint8_t modeId, pipe_t pipe>
void CrossCoreSetFlag(uint16_t flagId, TILESCOPE_SITE) {
    tilescope::SignalCores(TILESCOPE_CALL, modeId, tilescope::PipeOf(pipe), flagId % 16);
}
template <uint8_t modeId = 0, pipe_t pipe = PIPE_S>
void CrossCoreWaitFlag(uint16_t flagId, TILESCOPE_SITE) {
    tilescope::AwaitCores(TILESCOPE_CALL, tilescope::PipeOf(pipe), flagId % 16);
}
template <pipe_t pipe>
void NotifyEvent(uint16_t flagId, TILESCOPE_SITE) {
    CrossCoreSetFlag<2, pipe>(flagId, site);
}
template <pipe_t pipe = PIPE_S>
void WaitEvent(uint16_t flagId, TILESCOPE_SITE) {
    CrossCoreWaitFlag<0, pipe>(flagId, site);
}

inline void InitDetermineComputeWorkspace(const GlobalTensor<int32_t>& flags, const LocalTensor<int32_t>& scratch,
                                          TILESCOPE_SITE) {
    tilescope::PrepareTurns(TILESCOPE_CALL, flags, scratch);
}
inline void NotifyNextBlock(const GlobalTensor<int32_t>& flags, const LocalTensor<int32_t>& scratch, TILESCOPE_SITE) {
    tilescope::PassTurn(TILESCOPE_CALL, flags, scratch);
}
inline void WaitPreBlock(const GlobalTensor<int32_t>& flags, const LocalTensor<int32_t>& scratch, TILESCOPE_SITE) {
    tilescope::AwaitTurn(TILESCOPE_CALL, flags, scratch);
}

}  // namespace AscendC

#endif
