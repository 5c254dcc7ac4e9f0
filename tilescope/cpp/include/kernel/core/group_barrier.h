// A barrier at which some cores arrive and others wait. Its address tells one from another.
#ifndef TILESCOPE_KERNEL_GROUP_BARRIER_H
#define TILESCOPE_KERNEL_GROUP_BARRIER_H

#include <cstdint>

#include "operands.h"

namespace tilescope {

void ArriveInGroup(const Call& call, const void* barrier, int64_t arrivers);
void AwaitGroup(const Call& call, const void* barrier, int64_t arrivers);

}  // namespace tilescope

namespace AscendC {

enum class PipeMode : uint8_t { SCALAR_MODE, MTE3_MODE, MAX };

template <PipeMode pipeMode>
class GroupBarrier {
  public:
    GroupBarrier(uint8_t* workspace, uint32_t arriveSize, uint32_t waitSize)
        : workspace_(workspace), arrivers_(arriveSize), waiters_(waitSize) {}

    void Arrive(uint32_t /*index*/, TILESCOPE_SITE) { tilescope::ArriveInGroup(TILESCOPE_CALL, workspace_, arrivers_); }
    void Wait(uint32_t /*index*/, TILESCOPE_SITE) { tilescope::AwaitGroup(TILESCOPE_CALL, workspace_, arrivers_); }
    uint64_t GetWorkspaceLen() const { return uint64_t{512} * (arrivers_ > waiters_ ? arrivers_ : waiters_); }

  private:
    uint8_t* workspace_;
    uint32_t arrivers_;
    uint32_t waiters_;
};

}  // namespace AscendC

#endif
