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
           int32_t eventID) {
    tilescope::Post({tilescope::Channel::Kind::kFlag, eventID, blockIdx});
}
template <bool isAIVOnly = true>
void IBWait(const GlobalTensor<int32_t>& /*flags*/, const LocalTensor<int32_t>& /*scratch*/, int32_t blockIdx,
            int32_t eventID, TILESCOPE_SITE) {
    tilescope::WaitForPost(TILESCOPE_CALL, {tilescope::Channel::Kind::kFlag, eventID, blockIdx});
}

template <uint8_t modeId, pipe_t pipe>
void CrossCoreSetFlag(uint16_t flagId, TILESCOPE_SITE) {
    if (modeId != 0) {
        tilescope::Lacks(TILESCOPE_CALL, "flags between the parts of one AI Core");
    }
    for (int64_t block = 0; block < tilescope::BlockCount(); ++block) {
        tilescope::Post({tilescope::Channel::Kind::kCrossCore, flagId % 16, tilescope::BlockIndex(), block});
    }
}
template <uint8_t modeId = 0, pipe_t pipe = PIPE_S>
void CrossCoreWaitFlag(uint16_t flagId, TILESCOPE_SITE) {
    for (int64_t block = 0; block < tilescope::BlockCount(); ++block) {
        tilescope::WaitForPost(TILESCOPE_CALL,
                               {tilescope::Channel::Kind::kCrossCore, flagId % 16, block, tilescope::BlockIndex()});
    }
}

inline void InitDetermineComputeWorkspace(const GlobalTensor<int32_t>& /*flags*/,
                                          const LocalTensor<int32_t>& /*scratch*/) {}
inline void NotifyNextBlock(const GlobalTensor<int32_t>& /*flags*/, const LocalTensor<int32_t>& /*scratch*/) {
    tilescope::Post({tilescope::Channel::Kind::kTurn, 0, tilescope::BlockIndex()});
}
inline void WaitPreBlock(const GlobalTensor<int32_t>& /*flags*/, const LocalTensor<int32_t>& /*scratch*/,
                         TILESCOPE_SITE) {
    if (tilescope::BlockIndex() > 0) {
        tilescope::WaitForPost(TILESCOPE_CALL, {tilescope::Channel::Kind::kTurn, 0, tilescope::BlockIndex() - 1});
    }
}

}  // namespace AscendC

#endif
