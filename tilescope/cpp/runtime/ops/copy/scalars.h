// Accesses that no call of Ascend C announces.
#ifndef TILESCOPE_RUNTIME_SCALARS_H
#define TILESCOPE_RUNTIME_SCALARS_H

#include <cstdint>

namespace tilescope {

// The kernel is about to use these bytes of GM or UB.
void NoteRawAccess(void* address, int64_t bytes, bool writes);

}  // namespace tilescope

#endif
