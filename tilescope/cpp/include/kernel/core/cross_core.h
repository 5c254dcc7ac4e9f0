// Waits of one core for another. The flags are not kept in the workspace that these calls are given.
#ifndef TILESCOPE_KERNEL_CROSS_CORE_H
#define TILESCOPE_KERNEL_CROSS_CORE_H

#include <cstdint>

#include "runtime_calls.h"
#include "sync.h"
#include "tensors.h"

namespace AscendC {

template <bool isAIVOnly = true>
void IBSet(const GlobalTensor<int32_t>& /*flags*/, const LocalTensor<int32_t>& /*scratch*/, int32_t blockIdx,
           int32_t eventID, TILESCOPE_SITE) {
    tilescope::SignalBlockFlag(TILESCOPE_CALL, blockIdx, eventID);
}
template <bool isAIVOnly = true>
void IBWait(const GlobalTensor<int32_t>& /*flags*/, const LocalTensor<int32_t>& /*scratch*/, int32_t blockIdx,
            int32_t eventID, TILESCOPE_SITE) {
    tilescope::AwaitBlockFlag(TILESCOPE_CALL, blockIdx, eventID);
}

template <uint8_t modeId, pipe_t pipe>
void CrossCoreSetFlag(uint16_t flagId, TILESCOPE_SITE) {
    tilescope::SignalCores(TILESCOPE_CALL, modeId, tilescope::PipeOf(pipe), flagId % 16);
}
template <uint8_t modeId = 0, pipe_t pipe = PIPE_S>
void CrossCoreWaitFlag(uint16_t flagId, TILESCOPE_SITE) {
    tilescope::AwaitCores(TILESCOPE_CALL, tilescope::PipeOf(pipe), flagId % 16);
}

inline void InitDetermineComputeWorkspace(const GlobalTensor<int32_t>& /*flags*/,
                                          const LocalTensor<int32_t>& /*scratch*/) {}
inline void NotifyNextBlock(const GlobalTensor<int32_t>& /*flags*/, const LocalTensor<int32_t>& /*scratch*/,
                            TILESCOPE_SITE) {
    tilescope::PassTurn(TILESCOPE_CALL);
}
inline void WaitPreBlock(const GlobalTensor<int32_t>& /*flags*/, const LocalTensor<int32_t>& /*scratch*/,
                         TILESCOPE_SITE) {
    tilescope::AwaitTurn(TILESCOPE_CALL);
}

}  // namespace AscendC

#endif
